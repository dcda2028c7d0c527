/* Finds the chunks of one file, and the damage between them. */
#pragma once

#include "base/error.h"
#include "base/range.h"
#include "store/format/chunk.h"

enum scan_depth {
    SCAN_HEADERS,  /* hop from header to header; payloads are checked when they are read */
    SCAN_PAYLOADS, /* check every payload now */
};

enum damage_kind {
    DAMAGE_NO_CHUNK, /* bytes that start no chunk */
    DAMAGE_ALTERED,  /* a chunk that fails its checksum */
    DAMAGE_CUT,      /* a chunk that stops short, at the end of the file or of a torn append */
};

struct damage {
    enum damage_kind kind;
    struct range bytes;
    struct chunk_header header; /* unless DAMAGE_NO_CHUNK, or cut within it; else zeroed */
    bool ends_file;
};

struct scan_observer {
    void (*chunk)(void *context, const struct chunk_header *header, uint64_t offset);
    void (*damage)(void *context, const struct damage *damage);
    void *context;
};

/* Fails on a read error, or on a chunk of a later format version. */
bool scan_file(int fd, uint64_t size, enum scan_depth depth, const struct scan_observer *observer,
               struct error *error);
