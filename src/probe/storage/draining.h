/* Makes room in a writer's lanes. All of this runs on the private stack, and not inside the probe.
 */
#pragma once

#include "probe/storage/appender.h"
#include "storage/record/heap.h"

struct writer {
    struct appender appender;
    atomic_uint thread; /* 0 while no thread has it */
    struct writer *next;
    /* Where names cost no lock; NULL until it has met many files. */
    struct lane *names;
    unsigned announcements; /* that it has made with the lock */
    bool has_drained;
    struct heap heap;
};

extern const struct heap_services writers_services;

void set_ring_size(struct appender *appender, uint32_t size);
bool make_room_in_ring(struct writer *writer, struct error *error);
bool make_room_for_name(struct writer *writer, const char *name, struct error *error);

/* Threads share the memory for this, which a forked child lacks. */
void draining_reserve_memory(void);
void draining_forget_memory(void);
