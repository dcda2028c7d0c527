/* The limits on what weft reads. Past one, it refuses at once and names the limit. docs/limits.md
 * lists them for users. */
#pragma once

#define LARGEST_CAPTURED_BUFFER (64ULL << 30)

enum {
    /* JSON. In a replay.json the size is that of one frame or resource. */
    LARGEST_JSON_TREE = 64 << 20,
    DEEPEST_JSON = 64,
    LARGEST_IMAGE = 900 << 20, /* an xclbin or an ELF */
};
