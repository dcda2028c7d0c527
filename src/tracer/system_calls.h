/* The system calls that the tracer records, and what their arguments mean. */
#pragma once

#include <stdint.h>

enum call_form {
    ON_DESCRIPTOR,
    ON_PATH,
    ON_TWO_PATHS,
    OPENS,
    OPENS_BY_HOW, /* with a structure for its flags */
    TRANSFERS,
    TRANSFERS_VECTOR,
    COPIES,
    SEEKS,
    MAPS,
    DUPLICATES,
    CLOSES,
    CLOSES_RANGE,
    CONTROLS, /* fcntl */
    LOCKS,
    SUBMITS, /* libaio's */
    CONCERNS_RING,
    CALL_FORMS,
};

/* Each position is 1 + that of an argument, or 0. With a path, `fd` is its folder's. */
struct system_call {
    const char *name;
    uint8_t form, kind;
    uint8_t fd, path, offset, length;
    uint8_t other_fd, other_path, other_offset;
    uint8_t flags;
};

/* NULL for one that is of no concern. */
const struct system_call *system_call_with(uint64_t number);
