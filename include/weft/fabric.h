/* weft's fabric as a device on a system simulator's bus. It holds all the logic; the simulator only
 * carries its requests, and ticks its clock. docs/gem5.md gives the registers. Link with
 * `pkg-config --libs weft-fabric`. A device is for one thread at a time. */
#ifndef WEFT_FABRIC_H
#define WEFT_FABRIC_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum weft_fabric_register {
    WEFT_FABRIC_STATUS = 0x00,
    WEFT_FABRIC_CONTROL = 0x04,
    WEFT_FABRIC_IMAGE_ADDRESS = 0x08, /* 64 bits */
    WEFT_FABRIC_IMAGE_SIZE = 0x10,
    WEFT_FABRIC_INTERRUPT_ENABLE = 0x14,
    WEFT_FABRIC_COUNT = 0x18,
    WEFT_FABRIC_CYCLES = 0x20,     /* 64 bits */
    WEFT_FABRIC_ARGUMENTS = 0x100, /* for each, 64 bits of address or value and 64 of length */
    WEFT_FABRIC_SIZE = 0x1000,
};

enum weft_fabric_status {
    WEFT_FABRIC_BUSY = 1,
    WEFT_FABRIC_DONE = 2,
    WEFT_FABRIC_ERROR = 4,
};

enum weft_fabric_control {
    WEFT_FABRIC_START = 1,
    WEFT_FABRIC_RESET = 2,
    WEFT_FABRIC_LOAD = 4,
    WEFT_FABRIC_ACKNOWLEDGE = 8,
};

/* None of these may call back into the device. */
struct weft_fabric_host {
    void *context;
    /* Each is to be answered, in any order. `data` is NULL to read, and lasts only for the call. */
    void (*request)(void *context, uint64_t tag, uint64_t address, uint32_t size, const void *data);
    void (*interrupt)(void *context, int level);
    void (*complain)(void *context, const char *message);
};

struct weft_fabric_setup {
    const char *recording;
    const char *settings; /* words such as "memory.latency=20", or "" */
    const char *bus_log;  /* a file for every call in either direction, or "" */
    uint64_t ticks_per_cycle;
};

struct weft_fabric;

/* NULL after a complaint. */
struct weft_fabric *weft_fabric_new(const struct weft_fabric_setup *setup,
                                    const struct weft_fabric_host *host);
/* Ends the recording, with whatever is still running as stopped. */
void weft_fabric_free(struct weft_fabric *fabric);

/* `size` is up to 8 bytes. */
uint64_t weft_fabric_read(struct weft_fabric *fabric, uint64_t tick, uint32_t offset,
                          uint32_t size);
void weft_fabric_write(struct weft_fabric *fabric, uint64_t tick, uint32_t offset, uint32_t size,
                       uint64_t value);
/* `size` is 0 for a write. */
void weft_fabric_answer(struct weft_fabric *fabric, uint64_t tick, uint64_t tag, const void *data,
                        uint32_t size);

/* While it runs, it needs a call of weft_fabric_clock in every cycle, answered or not. */
int weft_fabric_is_running(const struct weft_fabric *fabric);
void weft_fabric_clock(struct weft_fabric *fabric, uint64_t tick);

struct weft_fabric_total {
    const char *name, *description; /* NULL past the last */
    uint64_t value;                 /* over the invocations that have ended */
};

struct weft_fabric_total weft_fabric_total_at(const struct weft_fabric *fabric, unsigned position);

#ifdef __cplusplus
}
#endif
#endif
