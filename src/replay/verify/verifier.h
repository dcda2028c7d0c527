/* Compares a replay's results with the recording, and keeps the earliest difference.
 *
 * Bytes that the program read back are compared as they are, and other results by their digests.
 * Two kinds of difference are no verdict. In shared memory the host may have written the bytes
 * itself, while or after a run had them; such a frame is doubtful, and the replay goes on from the
 * recorded bytes. And a digest cannot tell whether a difference is within a tolerance; unless the
 * bytes are read back later, such a frame is unmeasured. */
#pragma once

#include "accel/analysis/provenance.h"
#include "accel/model/frame_set.h"
#include "replay/shared_state.h"
#include "store/read/blob_reader.h"

struct verifier {
    struct shared_state *shared;
    uint64_t iteration;
    uint64_t compared_earlier; /* frames of the processes before this one */
    struct provenance provenance;
    struct frame_set started, differing, doubtful, unmeasured;
    struct memory_map awaiting_bytes; /* the frames whose digests differ, under a tolerance */
    uint64_t first_unchecked; /* the first frame with inputs that the probe may have missed */
};

void verifier_open(struct verifier *verifier, struct shared_state *shared,
                   struct recording *recording, const struct accel_process *process);

/* In these, `actual` holds the replay's bytes of the step's range. */

/* For a step that shows results. */
bool verifier_compare(struct verifier *verifier, const struct step *step, const uint8_t *actual,
                      struct blob_reader *blobs, struct error *error);
/* For bytes in shared memory that a run had, and that the host may have written. */
bool verifier_compare_shared(struct verifier *verifier, const struct step *step, uint8_t *actual,
                             struct blob_reader *blobs, struct error *error);
/* Before a write that a look found in shared memory. */
void verifier_check_for_late_write(struct verifier *verifier, const struct step *step,
                                   const uint8_t *actual, struct blob_reader *blobs);
void verifier_compare_digest(struct verifier *verifier, const struct step *step,
                             const uint8_t *actual);

/* Give it every step, once that has been acted out. */
void verifier_follow(struct verifier *verifier, const struct step *step, const struct model *model);
void verifier_report(struct verifier *verifier, const struct difference *difference);
void verifier_finish(struct verifier *verifier);
/* For the next iteration. */
void verifier_rewind(struct verifier *verifier);
void verifier_close(struct verifier *verifier);
