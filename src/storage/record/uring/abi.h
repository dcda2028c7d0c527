/* What weft reads of io_uring's structures. The headers of older systems lack them. */
#pragma once

#include <stdint.h>

struct uring_parameters {
    uint32_t sq_size, cq_size, flags, unused[7];
    /* Offsets within the rings' memory. */
    struct {
        uint32_t head, tail, mask, size, flags, dropped, array, unused;
        uint64_t entries_address; /* if the program gave the memory */
    } sq;
    struct {
        uint32_t head, tail, mask, size, overflow, completions, flags, unused;
        uint64_t rings_address; /* likewise */
    } cq;
};

struct uring_entry {
    uint8_t code, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address; /* each has other meanings for some codes, as have the rest */
    uint32_t length, options;
    uint64_t tag;
    uint16_t buffer, personality;
    uint32_t slot; /* 1 + the position of a registered file; for a splice, its source */
    uint64_t unused[2];
};

struct uring_completion {
    uint64_t tag;
    int32_t result;
    uint32_t flags;
};

enum uring_setup_flag {
    URING_HAS_LONG_ENTRIES = 1 << 10,
    URING_HAS_LONG_COMPLETIONS = 1 << 11,
    URING_IS_IN_OWN_MEMORY = 1 << 14,
    URING_HAS_NO_ARRAY = 1 << 16,
    URING_KNOWN_FLAGS = (1 << 18) - 1, /* later ones change how the rings are laid out */
};

enum {
    /* At which a ring's descriptor is mapped. */
    URING_OFFSET_OF_SQ = 0,
    URING_OFFSET_OF_CQ = 0x8000000,
    URING_OFFSET_OF_ENTRIES = 0x10000000,

    ENTER_BY_INDEX = 1 << 4, /* of a ring that is registered itself */

    ENTRY_HAS_REGISTERED_FILE = 1 << 0,
    ENTRY_SKIPS_SUCCESS = 1 << 6,
    FSYNC_IS_OF_DATA = 1 << 0,
    COMPLETION_HAS_MORE = 1 << 1,
};

#define SPLICE_HAS_REGISTERED_SOURCE (1U << 31)
#define SLOT_IS_CHOSEN_BY_KERNEL UINT32_MAX

enum uring_code {
    URING_READV = 1,
    URING_WRITEV = 2,
    URING_FSYNC = 3,
    URING_READ_FIXED = 4,
    URING_WRITE_FIXED = 5,
    URING_SYNC_FILE_RANGE = 8,
    URING_FALLOCATE = 17,
    URING_OPENAT = 18,
    URING_CLOSE = 19,
    URING_FILES_UPDATE = 20,
    URING_STATX = 21,
    URING_READ = 22,
    URING_WRITE = 23,
    URING_FADVISE = 24,
    URING_OPENAT2 = 28,
    URING_SPLICE = 30,
    URING_RENAMEAT = 35,
    URING_UNLINKAT = 36,
    URING_MKDIRAT = 37,
    URING_LINKAT = 39,
    URING_FSETXATTR = 41,
    URING_FGETXATTR = 43,
    URING_FTRUNCATE = 55,
    URING_READV_FIXED = 60,
    URING_WRITEV_FIXED = 61,
    URING_CODES,
};

enum uring_registration {
    URING_REGISTER_FILES = 2,
    URING_UNREGISTER_FILES = 3,
    URING_UPDATE_FILES = 6,
    URING_REGISTER_FILES_2 = 13,
    URING_UPDATE_FILES_2 = 14,
    URING_RESIZE = 33,
};

/* The argument of the three that take a structure starts so. */
struct uring_files {
    uint32_t count_or_first, flags;
    uint64_t updates; /* the address of descriptors, for an update */
    uint64_t fds;     /* the same, for a registration */
};

enum {
    FILE_IS_SKIPPED = -2,
};
