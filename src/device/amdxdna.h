/* The part of the amdxdna driver's ioctl interface that XRT needs. The layouts are the kernel's. */
#pragma once

#include <stdint.h>

enum {
    DRM_IOCTL_TYPE = 'd',
};

enum request_number {
    REQUEST_CLOSE_BUFFER = 0x09,
    REQUEST_CREATE_CONTEXT = 0x40,
    REQUEST_DESTROY_CONTEXT = 0x41,
    REQUEST_CONFIGURE_CONTEXT = 0x42,
    REQUEST_CREATE_BUFFER = 0x43,
    REQUEST_DESCRIBE_BUFFER = 0x44,
    REQUEST_SYNC_BUFFER = 0x45,
    REQUEST_SUBMIT = 0x46,
    REQUEST_QUERY = 0x47,
    REQUEST_WAIT = 0x49,
};

#define NO_ADDRESS UINT64_MAX

/* For closing a buffer and destroying a context. */
struct handle_request {
    uint32_t handle, padding;
};

struct create_context_request {
    uint64_t extension[2], quality_of_service;
    uint32_t queue_buffer, log_buffer, operations_per_cycle, tiles, memory_size;
    uint32_t doorbell, handle, sync_object;
};

enum {
    CONFIGURE_UNITS = 0,
};

struct configure_context_request {
    uint32_t handle, parameter;
    /* For CONFIGURE_UNITS, the address of a 16-bit count and then, for each compute unit, the
     * 32-bit handle of its image; all are padded to 8 bytes. */
    uint64_t value;
    uint32_t value_size, padding;
};

enum buffer_type {
    BUFFER_SHARED = 1,
    BUFFER_HEAP = 2,
    BUFFER_IN_HEAP = 3,
    BUFFER_COMMAND = 4,
};

struct user_memory_table {
    int32_t descriptor;
    uint32_t range_count;
    uint64_t first_address, first_size;
};

struct create_buffer_request {
    uint64_t flags, user_memory_table, size;
    uint32_t type, handle;
};

struct describe_buffer_request {
    uint64_t extension[2];
    uint32_t handle, padding;
    uint64_t map_offset, host_address, device_address;
};

struct sync_buffer_request {
    uint32_t handle, from_device;
    uint64_t offset, size;
};

struct submit_request {
    uint64_t extension[2];
    uint32_t context, type;
    uint64_t command, arguments;
    uint32_t command_count, argument_count;
    uint64_t sequence;
};

struct wait_request {
    uint32_t context, timeout_ms;
    uint64_t sequence;
};

enum {
    QUERY_ARRAY_SHAPE = 1,
    QUERY_ARRAY_VERSION = 2,
    QUERY_FIRMWARE_VERSION = 8,
    QUERY_POWER_MODE = 9,
};

struct query_request {
    uint32_t parameter, answer_size;
    uint64_t answer;
};

struct array_shape {
    uint32_t column_size;
    uint16_t columns, rows;
    uint32_t version[2];
    struct {
        uint16_t rows, first_row, others[6];
    } core, memory, shim;
};
