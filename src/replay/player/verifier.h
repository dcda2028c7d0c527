/* Compares what a replay reads back with the recording, and keeps the earliest difference. */
#pragma once

#include "accel/frame_set.h"
#include "accel/provenance.h"
#include "replay/board.h"
#include "store/blob_reader.h"

struct verifier {
    struct board *board;
    uint64_t iteration;
    struct provenance provenance;
    struct frame_set compared, differing, doubtful;
    /* What a scan found changed may be the host's own write, made while a run had the buffer. Such
     * a difference waits here, at its first byte, and is dropped if the host uploads that byte. */
    struct memory_map suspicions;
    struct idmap suspect_memories;
};

void verifier_open(struct verifier *verifier, struct board *board, struct recording *recording,
                   const struct accel_process *process);
/* For a step that shows results; `actual` holds the replay's bytes of its range. */
bool verifier_compare(struct verifier *verifier, const struct step *step, const uint8_t *actual,
                      struct blob_reader *blobs, struct error *error);
/* Give it every step, once that has been acted out. */
void verifier_follow(struct verifier *verifier, const struct step *step);
void verifier_report(struct verifier *verifier, const struct difference *difference);
void verifier_finish(struct verifier *verifier);
/* For the next iteration. */
void verifier_rewind(struct verifier *verifier);
void verifier_close(struct verifier *verifier);
