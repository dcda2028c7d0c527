/* What moved to and from each buffer, and how much of it the device had already. */
#pragma once

#include "accel/model/memory_map.h"
#include "accel/model/walk.h"

struct traffic {
    uint64_t count, bytes, time;
};

struct buffer_row {
    uint64_t id, size;
    uint64_t parent; /* the buffer or memory that it lies in, or 0 */
    const char *form;
    struct allocation allocation;
    bool knows_allocation;
    uint64_t wanted_group; /* 1 + that of the argument that it was last bound to; or 0 */
    struct traffic uploads, downloads;
    /* Uploaded just as they were the last time, with no readback or copy in between. `count` is of
     * the uploads that had any such bytes, and `time` their share of those. */
    struct traffic unchanged;
    bool knows_traffic;  /* which XRT's own capture leaves out */
    bool knows_contents; /* without which nothing is found unchanged */
    uint64_t frames;     /* that were bound to it */
};

typedef void buffer_taker(const struct buffer_row *row, void *context);

/* Set the first two fields. A buffer is passed on when it dies, or at the end. */
struct buffer_ledger {
    buffer_taker *take;
    void *context;
    bool lacks_contents;
    bool is_imported; /* from XRT's own capture */
    struct idmap rows;
    struct memory_map host, device;
};

void ledger_apply(struct buffer_ledger *ledger, const struct model *model, const struct step *step);
void ledger_close(struct buffer_ledger *ledger);

void each_buffer(struct recording *recording, const struct accel_process *process,
                 buffer_taker *take, void *context);

enum movement {
    MOVES_NOTHING,
    MOVES_UP,
    MOVES_DOWN,
};

enum movement movement_of(const struct step *step);
/* Adds a step that moves bytes. */
void traffic_add(struct traffic *traffic, const struct event *event);
