/* What each of a process's events reads and replaces, up to the end of a window of frames. They
 * wait in a temporary file, to be read from the last to the first. */
#pragma once

#include "accel/model/walk.h"

#include <stdio.h>

enum {
    /* Before a start come its parts. */
    EFFECT_RUN = EVENT_KIND_COUNT,
    EFFECT_BINDING,
};

struct effect {
    uint64_t event;                /* its place in the walk */
    uint64_t object, other, third; /* for an argument, the third is its index */
    uint64_t memory;
    struct range range;
    uint64_t number; /* a start's frame; a binding's run; where a copy's source starts in `third` */
    uint8_t kind;
    bool is_root;      /* the window is about it */
    bool is_direct;    /* on a buffer whose host and device have the same bytes */
    bool is_on_device; /* a write reaches it; a sync goes to it; a readback is taken from it */
    bool may_write;    /* of a binding, as far as the recording shows */
    bool is_only_read; /* of a binding, as looks have shown; or assumed, where there were none */
    bool is_digest;
    bool holds_results; /* of a write that the device may have made the bytes of */
};

struct effects {
    FILE *file;
    uint64_t count;
    struct effect held[1024];
    struct range in_memory;
};

/* `frames` are numbered through the recording. Free it whether this fails or not. */
bool effects_list(struct effects *effects, struct recording *recording,
                  const struct accel_process *process, struct range frames, struct error *error);
/* It lasts until the next call. NULL if the file fails. */
const struct effect *effect_at(struct effects *effects, uint64_t position);
void effects_free(struct effects *effects);
