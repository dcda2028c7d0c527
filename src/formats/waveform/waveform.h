/* Waveforms of RTL simulators, as cycle traces; and cycle traces as VCD. */
#pragma once

#include "fabric/read/invocations.h"
#include "fabric/trace/writer.h"

/* What the user says of a design. Each is NULL if it is to be found. */
struct waveform_options {
    const char *clock, *reset, *scope, *depth;
    const char *map; /* the path of a channel map, which may have those too */
};

/* VCD, perhaps compressed with gzip, or FST; or a named pipe that is called *.vcd. */
bool waveform_recognises(const char *path);
/* Adds to `damage` what is cut or unreadable, and keeps what came before. */
bool waveform_import(const char *path, const struct waveform_options *options,
                     struct trace_sink sink, struct messages *damage, struct error *error);

void vcd_write(struct recording *recording, const struct fabric_run *run,
               const struct filter *filter, FILE *stream);
