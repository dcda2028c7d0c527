/* Follows the host's and the device's copy of each memory. Bytes that a run may have written are in
 * doubt, until a readback shows them. */
#pragma once

#include "accel/analysis/provenance.h"
#include "store/read/blob_reader.h"

#include <stdio.h>

struct content {
    struct block block;
    uint64_t origin; /* where the block starts in the memory */
};

struct doubt {
    uint64_t frame;     /* the last to be bound to the bytes */
    uint16_t is_output; /* the old content is surely gone */
    uint16_t is_final;  /* something has changed the bytes since the moment in question */
    uint32_t is_reused; /* a later run has had them, and is taken to have only read them */
};

struct contents {
    struct walk walk;
    struct provenance provenance; /* it asks only what is an output, and applies no steps */
    struct memory_map host, device, doubts;
    uint64_t end; /* the first frame that may lack them */
    bool has_contents, is_scanned, is_software;
};

void contents_open(struct contents *contents, struct recording *recording,
                   const struct accel_process *process);
/* Give it each step of its walk. */
void contents_follow(struct contents *contents, const struct step *step);
/* The part of that for one of a start's bindings. */
void contents_follow_binding(struct contents *contents, uint64_t frame,
                             const struct binding *binding);
void contents_close(struct contents *contents);

bool contents_is_output(const struct contents *contents, const struct binding *binding);
/* Whether a scan comes after this step, with all that its frame changed in the binding. */
bool is_followed_by_scan(const struct contents *contents, const struct step *step,
                         const struct binding *binding);

/* Puts the step's data into a map of contents, as far as it is `within`. */
void put_blob(struct memory_map *map, const struct step *step, struct range within);
void copy_within(struct memory_map *to, struct memory_map *from, uint64_t memory,
                 struct range range);

/* Whether some of the range was surely written by a run, and has not been seen since. */
bool contents_are_computed(struct contents *contents, uint64_t memory, struct range range);

typedef void bytes_taker(void *context, const uint8_t *bytes, size_t size);

/* Gives the bytes of a range in a map of contents, with zeros where that has none. */
bool contents_read(const struct spans *spans, struct range range, struct blob_reader *blobs,
                   bytes_taker *take, void *context, struct error *error);
void bytes_to_stream(void *stream, const uint8_t *bytes, size_t size);
