/* How a recording says where in the program its calls were made. The values here are part of the
 * file format.
 *
 * The probe takes the stacks of some calls. It stores each stack frame and each stack once, and
 * adds up the sampled calls by their stacks. A native frame is only an offset in a module, since
 * finding its name would cost the program too much. `weft record` does that afterwards, and appends
 * the symbols as a stream of their own. */
#pragma once

#include "store/format/hash.h"

enum {
    CHUNK_STACKS = 64,
    CHUNK_SITES = 65,
    CHUNK_SYMBOLS = 66,
};

enum stacks_mode {
    STACKS_SAMPLED,
    STACKS_ALL,
    STACKS_OFF,
};

#define STACKS_MODE_NAMES ((const char *const[]){"sampled", "all", "off", NULL})

enum {
    DEEPEST_STACK = 256,
    MOST_STACKS = UINT16_MAX, /* in a process; likewise its stack frames */
};

/* A row of CHUNK_STACKS. Stacks and frames each count from 1. */
enum stack_field {
    STACK_ROW_KIND,
    STACK_ROW_NUMBER,
    STACK_ROW_MODULE, /* its identity */
    STACK_ROW_PLACE,  /* an address as the module's file has it; for Python, a line */
    STACK_ROW_WIDTH,
};

enum stack_row_kind {
    ROW_OF_STACK,   /* the tail has its frames as varints, the innermost first */
    ROW_OF_PROGRAM, /* for these two frames, the tail is the module's path */
    ROW_OF_LIBRARY,
    ROW_OF_PYTHON, /* the tail has the function and the path, each with a NUL */
    STACK_ROW_KINDS,
};

/* The lowest bit tells that a module has a build id. */
static inline uint64_t module_identity(const void *bytes, size_t size, bool is_build_id)
{
    return checksum_of(bytes, size) << 1 | is_build_id;
}

/* Without one it goes by its program headers, which another module or a rebuild may share, and so
 * by its path as well. */
static inline uint64_t identity_at_path(uint64_t identity, const char *path, size_t length)
{
    return identity & 1 ? identity : identity + (checksum_of(path, length) << 1);
}

enum amount {
    AMOUNT_CALLS,
    AMOUNT_BYTES,
    AMOUNT_TIME,
    AMOUNTS,
};

/* A row of CHUNK_SITES. Several may have the same key. */
enum site_field {
    SITE_STACK,
    SITE_FILE,
    SITE_API,
    SITE_KIND, /* an op_kind, or SITE_OF_FAILURES */
    SITE_KEYS,
    SITE_SEEN = SITE_KEYS,             /* the amounts of the sampled calls */
    SITE_LIKELY = SITE_SEEN + AMOUNTS, /* those of the others that they stand for */
    SITE_WIDTH = SITE_LIKELY + AMOUNTS,
};

enum {
    SITE_OF_FAILURES = 31,
    /* As an API. Its rows have no file, and those with no stack count all of XRT's calls. */
    SITE_OF_XRT = 255,
};

enum xrt_site_kind {
    XRT_DOWNLOAD,
    XRT_UPLOAD,
    XRT_START,
    XRT_SITE_KINDS,
};

/* A row of CHUNK_SYMBOLS. Its tail has a varint line, a function and a path, the latter two with
 * NULs. Those of the callers that the code was inlined into follow. */
enum symbol_field {
    SYMBOL_MODULE,
    SYMBOL_PLACE,
    SYMBOL_WIDTH,
};
