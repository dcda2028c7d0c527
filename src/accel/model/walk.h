/* Reads one process's events in order, keeping the model up to date. Every command reads the
 * accelerator layer through this. Memory grows with the living objects, not with the events. */
#pragma once

#include "accel/model/model.h"
#include "store/format/table.h"
#include "store/read/recording.h"

/* A stream that used XRT. Frames are numbered through the whole recording, process by process. */
struct accel_process {
    const struct stream *stream;
    uint64_t first_frame, frame_count;
};

struct walk {
    struct model model; /* has_lost_events is set from the first loss on */
    struct recording *recording;
    const struct stream *stream;
    size_t next_chunk;
    uint32_t next_sequence;
    uint64_t event_count, restated_count;
    struct bytes content;
    struct table_reader table;
};

bool uses_accelerator(const struct stream *stream);
enum buffers_mode buffers_mode_of(const struct stream *stream);
/* The frame from which the probe stored no more of the buffers; or UINT64_MAX. */
uint64_t contents_end_of(const struct stream *stream);

void walk_open(struct walk *walk, struct recording *recording, const struct accel_process *process);
/* Goes on past damage and broken rules, which it adds to the recording's damage. */
bool walk_next(struct walk *walk, struct step *step);
void walk_close(struct walk *walk);
