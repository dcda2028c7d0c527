/* Reads a module's call frame information (.eh_frame), as far as it takes to find a function's
 * caller. Every read is held within the module, so wrong tables give no rule or a wrong one, and
 * never a fault. Nothing here allocates. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum base {
    BASE_UNKNOWN,
    BASE_UNCHANGED, /* the caller has the same value in that register */
    BASE_CFA,       /* the caller's stack pointer */
    BASE_SP,
    BASE_FP,
};

struct location {
    enum base base;
    int32_t offset;
};

/* Zeroed is none. */
struct unwind_rule {
    struct location cfa, return_address, fp;
    bool is_cfa_stored;   /* at that location, rather than being its address */
    bool is_signal_frame; /* its caller was interrupted, and made no call */
    uintptr_t function;
};

struct unwind_rule cfi_find_rule(const struct dl_phdr_info *module, uintptr_t address);
