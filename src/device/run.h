/* One call of one kernel. */
#pragma once

#include "device/cycles.h"
#include "device/memory.h"
#include "device/settings.h"
#include "sim/kernel/evaluate.h"

#include <stdatomic.h>

/* The images that a context's xclbin gave it, by compute unit. */
struct unit_images {
    struct buffer *buffers[MAX_KERNELS];
};

struct run {
    uint64_t number; /* counts the process's runs from 0 */
    struct run_place place;
    struct kernel kernel;
    struct invocation invocation;
    struct buffer *buffers[MAX_KERNEL_ARGUMENTS];
    bool is_bound;
    struct error error; /* why it is not bound, or why it failed */
};

/* Finds the kernel and the buffers that `call` names, and holds them. Needs the device's lock. */
void run_bind(struct run *run, struct call *call, const struct unit_images *images);
/* Runs without the lock, until done or until `*aborted` is set. Reports and logs the outcome. */
enum packet_state run_execute(struct run *run, const struct settings *settings,
                              const atomic_bool *aborted);
/* Needs the device's lock. */
void run_release(struct run *run);
