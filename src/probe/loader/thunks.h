/* A stock of wrappers that are given their meaning at run time. They serve the libraries of which a
 * process may have several copies, as Python's wheels bring them, or that have hundreds of
 * functions. Until then they cost no relocations. */
#pragma once

#include "probe/core/libc_call.h"

enum {
    THUNK_COUNT = 0x600,
    THUNK_WORDS = 12,
};

typedef long thunk_handler(size_t number, const word arguments[THUNK_WORDS]);

extern thunk_handler *thunks_handler;

void (*thunk_with_number(size_t number))(void);
