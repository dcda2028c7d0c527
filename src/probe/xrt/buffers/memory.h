/* The host memory behind buffers, and which of it unfinished runs are bound to. Ranges are
 * positions in that memory. */
#pragma once

#include "probe/xrt/objects.h"

/* Registers new memory under this id. NULL when out of memory. */
struct memory *memory_add(uint64_t id, uint8_t *host, uint64_t size);
/* The memory that holds this host address, or NULL. Its buffers may have died unnoticed. */
struct memory *memory_at(const void *host);

/* Takes an id out of a map of ids, where later ones may have taken over parts of its range. */
void forget_range(struct spans *ranges, struct range range, uint64_t id);

void buffer_view(struct object *buffer, struct memory *memory, struct range range);
void buffer_bury(struct object *buffer);

/* `size` bytes at `offset` in the buffer, cut to its memory: XRT lets a sub-buffer sync past its
 * own end. */
struct range buffer_range(const struct object *buffer, uint64_t offset, uint64_t size);

/* Keeps the range mapped until xrt->edge->release(*held). False if it no longer is. */
bool buffer_hold(const struct object *buffer, struct range range, struct handle *held);

/* An event about the range, which may lie anywhere that the buffer reaches. */
struct event buffer_event(const struct object *buffer, enum event_kind kind, struct range range,
                          uint64_t mode);

/* From now on, the range is looked at in every frame. */
void memory_watch(struct memory *memory, struct range range);
/* From the first watched byte in the range to the last; or empty, at 0. */
struct range memory_watched_part(const struct memory *memory, struct range range);

/* Counts the unfinished runs that the buffer is bound to. */
void buffer_enter_flight(struct object *buffer);
void buffer_leave_flight(struct object *buffer);

bool memory_is_busy(const struct memory *memory, struct range range);
/* Cuts the first piece off `*rest` that is busy throughout, or not at all. */
bool memory_next_piece(const struct memory *memory, struct range *rest, struct range *piece,
                       bool *is_busy);
/* Calls `act` on the parts of the range that no run is bound to, while they stay mapped. Returns
 * whether that was all of it. */
bool buffer_each_free_part(struct object *buffer, struct range rest,
                           void (*act)(struct object *buffer, struct range range));
