/* LOOM's cycle traces: JSON from its simulator and its gem5 device, and its older binary form. */
#pragma once

#include "fabric/read/invocations.h"
#include "fabric/trace/writer.h"

bool loom_recognises(int fd);
/* For a file that goes with a trace, such as X.sim.stat or X.map.json, the path of that trace,
 * which the caller frees; else NULL. */
char *loom_trace_beside(const char *path);

/* Reads the files beside the trace too. Adds to `damage` what is cut or unreadable, and goes on. */
bool loom_import(const char *path, struct trace_sink sink, struct messages *damage,
                 struct error *error);

/* The dumps of one module's ports, MODULE_in0_full.hex and so on, are one trace. For any of them
 * this gives the path of the first, which the caller frees; else NULL. */
#define PORT_DUMP_ENDING "_full.hex"
char *loom_first_port_dump(const char *path);
bool loom_import_port_dumps(const char *path, struct trace_sink sink, struct messages *damage,
                            struct error *error);

/* Returns the number of events. */
uint64_t loom_write_trace(struct recording *recording, const struct fabric_run *run,
                          const struct filter *filter, FILE *stream);
void loom_write_statistics(struct recording *recording, const struct fabric_run *run,
                           uint64_t event_count, FILE *stream);
const char *loom_component_name(const struct element *element, bool is_imported);

/* One that ran on a bus has the statistics of LOOM's gem5 device instead, in two files. */
bool loom_has_gem5_statistics(const struct fabric_run *run);
void loom_write_gem5_statistics(struct recording *recording, const struct fabric_run *run,
                                FILE *stat, FILE *json);
