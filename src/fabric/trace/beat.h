/* What one transfer on a channel of a bus says. The values here are part of the file format. */
#pragma once

#include "fabric/trace/design.h"

/* What a channel does not have is 0. */
struct beat {
    uint64_t cycle;
    uint64_t id, address;
    uint64_t length; /* of a request: the beats of data that it asks for; 0 if it was never taken */
    uint64_t bytes;  /* of a request, in each of those; of write data, those that are strobed */
    uint64_t lead;   /* of a request that is answered by being taken: the cycles since it began */
    uint32_t channel;
    bool is_write, is_last;
};

/* The cycles of a list are stored as differences, from `*previous_cycle`. */
void beat_encode(const struct beat *beat, uint64_t *previous_cycle, struct bytes *out);
/* False with the cursor failed. */
bool beat_decode(struct cursor *in, const struct design *design, uint64_t *previous_cycle,
                 struct beat *beat);
