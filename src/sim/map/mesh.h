/* A fabric's parameters. docs/fabric.md gives their meaning. */
#pragma once

#include "base/containers/bytes.h"
#include "base/limits.h"
#include "sim/kernel/operations.h"

enum {
    TO_FIT = 0,
};

enum port_kind {
    STREAM_PORT,
    MEMORY_PORT,
    PORT_KINDS,
};

enum {
    /* Of the buffer at a switch's output: enough to pass a token in every cycle. */
    HOP_CAPACITY = 2,
};

struct mesh {
    uint32_t rows, columns, tracks, fifo_depth;
    struct port_settings {
        uint32_t count, latency, jitter, outstanding;
    } ports[PORT_KINDS];
    uint32_t words_per_cycle, default_latency;
    uint32_t latencies[MAX_OPERATIONS]; /* 0 where none was given */
    uint64_t seed;
};

struct mesh mesh_default(void);
/* Letter case does not matter, nor whether words are joined by "_", "-" or a space. */
bool mesh_set(struct mesh *mesh, const char *section, const char *key, const char *value,
              struct error *error);
uint32_t mesh_latency_of(const struct mesh *mesh, const struct operation *operation);

/* As words of the form "section.key=value", which mesh_read takes. */
void mesh_describe(const struct mesh *mesh, struct bytes *text);
bool mesh_read(struct mesh *mesh, const char *words, struct error *error);
