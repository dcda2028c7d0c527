/* The device's buffers. Each has memory on the host and memory on the device, and only a sync moves
 * data between them; or, as on the NPU, the two are one. Callers hold the device's lock. Functions
 * that return an int give 0 or an errno value, as a driver does. */
#pragma once

#include "device/amdxdna.h"
#include "device/packet.h"

struct buffer {
    uint32_t handle;
    enum buffer_type type;
    uint64_t address, size;
    uint8_t *host, *device;
    struct buffer *owner; /* whose device memory this shares, being user memory within it */
    struct packet packet; /* of a command buffer */
    unsigned references;
    bool is_user_memory, was_synced;
};

/* Before any buffer is made: the device is to work on the host's own memory. */
void memory_share_with_host(void);

int memory_create(struct create_buffer_request *request);
int memory_describe(struct describe_buffer_request *request);
/* Unlocks while it copies. */
int memory_sync(const struct sync_buffer_request *request);
/* The device's bytes of the buffer that the host has at this address, or NULL. */
const void *memory_behind(const void *host, size_t size);
int memory_close(uint32_t handle);
/* Serves an mmap of the device. On success, `*address` is where the memory is. */
int memory_map(void **address, size_t size, int protection, bool fixed, uint64_t offset);

/* These give NULL if there is no such buffer. */
struct buffer *memory_by_handle(uint64_t handle);
struct buffer *memory_by_address(uint64_t address);

/* Keeps the buffer's device memory and packet alive past its closing. Both accept NULL. */
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

/* Makes a forked child's command buffers its own, as separate memories already are. */
void memory_part_from_parent(void);
