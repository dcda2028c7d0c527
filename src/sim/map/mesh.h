/* A fabric's parameters. docs/fabric.md gives their meaning. */
#pragma once

#include "base/containers/bytes.h"
#include "base/limits.h"
#include "sim/kernel/operations.h"

struct kernel;
struct node;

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

/* The depth of one FIFO, or the latency of an operation that only a kernel's file knows. */
struct named_setting {
    bool is_latency;
    char name[80];
    uint32_t value;
};

struct mesh {
    uint32_t rows, columns, tracks, has_feedback, fifo_depth;
    struct port_settings {
        uint32_t count, latency, jitter, outstanding;
    } ports[PORT_KINDS];
    uint32_t words_per_cycle, default_latency;
    uint32_t latencies[MAX_OPERATIONS]; /* 0 where none was given */
    uint64_t seed;
    struct bytes named; /* of named_setting; a copy of the mesh shares them */
};

static inline size_t named_count(const struct mesh *mesh)
{
    return mesh->named.size / sizeof(struct named_setting);
}

static inline struct named_setting *named_at(const struct mesh *mesh, size_t index)
{
    return (struct named_setting *)mesh->named.data + index;
}

struct mesh mesh_default(void);
void mesh_free(struct mesh *mesh);
/* Letter case does not matter, nor whether words are joined by "_", "-" or a space. */
bool mesh_set(struct mesh *mesh, const char *section, const char *key, const char *value,
              struct error *error);
uint32_t mesh_latency_of(const struct mesh *mesh, const struct node *node);
/* 0 unless one was given under this name, which is not among weft's operations. */
uint32_t mesh_named_latency(const struct mesh *mesh, const char *opcode);
/* Fails if such a name is not in the kernel; or without one, if there is any. */
bool mesh_check_latencies(const struct mesh *mesh, const struct kernel *kernel,
                          struct error *error);

/* As words of the form "section.key=value", which mesh_read takes. */
void mesh_describe(const struct mesh *mesh, struct bytes *text);
bool mesh_read(struct mesh *mesh, const char *words, struct error *error);
