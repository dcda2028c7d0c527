/* The device's buffers. Each has memory on the host and memory on the device, and only a sync moves
 * data between them. Callers hold the device's lock. Functions that return an int give 0 or an
 * errno value, as a driver does. */
#pragma once

#include "device/amdxdna.h"
#include "device/packet.h"

struct buffer {
    uint32_t handle;
    enum buffer_type type;
    uint64_t address, size;
    uint8_t *host, *device;
    struct buffer *owner; /* whose device memory this shares, being user memory within it */
    /* Of a command buffer: a mapping of the host memory that lasts as long as the buffer. XRT
     * unmaps its own before it tells the driver, even while the command runs. */
    struct packet packet;
    unsigned references;
    bool is_user_memory, was_synced;
};

int memory_create(struct create_buffer_request *request);
int memory_describe(struct describe_buffer_request *request);
/* Unlocks while it copies. */
int memory_sync(const struct sync_buffer_request *request);
/* Copies the device's bytes of the buffer that the host has at this address. */
bool memory_read(const void *host, size_t size, void *out);
int memory_close(uint32_t handle);
/* Serves an mmap of the device. On success, `*address` is where the memory is. */
int memory_map(void **address, size_t size, int protection, bool fixed, uint64_t offset);

/* These give NULL if there is no such buffer. */
struct buffer *memory_by_handle(uint64_t handle);
struct buffer *memory_by_address(uint64_t address);

/* Keeps the buffer's device memory and packet alive past its closing. Both accept NULL. */
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

/* Makes a forked child's command buffers its own, as its other memory already is. */
void memory_part_from_parent(void);
