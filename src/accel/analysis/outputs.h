/* What each frame was given and gave, boiled down so that two runs can be compared. Buffers are
 * known by their arguments, since their ids may differ from run to run. */
#pragma once

#include "accel/analysis/survey.h"
#include "store/read/blob_reader.h"

struct frame_digest {
    uint64_t frame;
    const struct frame_group *group;
    uint64_t scalars;
    uint64_t placements;     /* its buffers' flags and banks */
    uint64_t shape, content; /* of the results that were read back: where they are, and the bytes */
    uint64_t hashed_shape, hashed_content; /* the same, of those that the probe only hashed */
    uint8_t state;
    bool is_refused;
};

/* One for each of the survey's frames, in their order. The caller frees them. */
struct frame_digest *digest_frames(struct recording *recording, const struct accel_survey *survey,
                                   struct blob_reader *blobs);

/* A part of a result that lies within one stored block. */
struct output_piece {
    struct place place;
    struct block block;
    uint64_t skip, size; /* within the block */
    size_t order;
};

struct output_pieces {
    struct output_piece *items; /* by run, argument and byte, then as they were read back */
    size_t count;
};

struct output_pieces list_outputs(struct recording *recording, const struct accel_survey *survey,
                                  uint64_t frame);

/* How a buffer that is an argument was made. */
struct placement {
    struct place place;
    struct allocation allocation;
    uint64_t key; /* the same for two that are made alike */
};

struct placements {
    struct placement *items; /* by run and argument */
    size_t count;
};

struct placements list_placements(struct recording *recording, const struct accel_survey *survey,
                                  uint64_t frame);
