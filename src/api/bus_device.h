/* What the fabric does behind its registers: loading an image, and running it on a host's memory.
 */
#pragma once

#include "base/range.h"
#include "fabric/trace/live_trace.h"
#include "sim/run/simulate.h"

#include <weft/fabric.h>

/* Those of one invocation go into its recording, under the names of LOOM's gem5 device. */
enum bus_total {
    TOTAL_INVOCATIONS,
    TOTAL_CYCLES,
    TOTAL_CONFIG_CYCLES,
    TOTAL_FIRINGS,
    TOTAL_INPUT_STALLS,
    TOTAL_OUTPUT_STALLS,
    TOTAL_ROUTE_USES,
    TOTAL_ELAPSED_TICKS,
    TOTAL_MEMORY_TICKS,
    TOTAL_IMAGE_REQUESTS,
    TOTAL_IMAGE_BYTES,
    TOTAL_IMAGE_TICKS,
    TOTAL_REQUESTS, /* for loads, then for stores */
    TOTAL_BYTES = TOTAL_REQUESTS + 2,
    TOTAL_ACTIVE_CYCLES = TOTAL_BYTES + 2,
    TOTAL_ISSUE_CYCLES,
    TOTAL_WAIT_CYCLES,
    TOTAL_MOST_IN_FLIGHT,
    TOTALS,
};

extern const char *const bus_total_texts[TOTALS][2]; /* a name and a description */

struct bus_device {
    /* Its owner sets these. */
    struct weft_fabric_host host;
    struct mesh mesh;
    struct live_trace file;
    uint64_t ticks_per_cycle;
    uint8_t registers[WEFT_FABRIC_SIZE];

    enum {
        DEVICE_EMPTY,
        DEVICE_LOADING,
        DEVICE_READY,
        DEVICE_RUNNING,
        DEVICE_DRAINING, /* the kernel has ended, and some of its requests have not */
    } phase;
    uint32_t result;  /* WEFT_FABRIC_DONE or WEFT_FABRIC_ERROR, until acknowledged */
    uint16_t command; /* counted, so that an answer to an abandoned one is known */
    uint64_t tick, since, in_flight, cycles;
    struct range image_ticks;
    uint64_t own[TOTALS], totals[TOTALS];

    struct kernel kernel;
    struct mapping mapping;
    uint64_t design;
    struct invocation invocation;
    uint64_t addresses[MAX_KERNEL_ARGUMENTS];
    struct region {
        uint64_t requests[2];                /* to load, and to store */
        uint64_t first_request, last_answer; /* cycles; 0 for none */
    } regions[MAX_KERNEL_ARGUMENTS];
    struct simulation simulation;
};

/* Each takes the time from `tick`. */
void bus_device_load(struct bus_device *device);
void bus_device_start(struct bus_device *device);
void bus_device_reset(struct bus_device *device);
void bus_device_clock(struct bus_device *device);
void bus_device_answer(struct bus_device *device, uint64_t tag, struct cursor data);
