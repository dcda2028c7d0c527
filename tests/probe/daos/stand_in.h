/* What the parts of the stand-in share. Its pool lives in the memory of one process. */
#pragma once

#include "api.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* An operation. Its arguments are read, and its results written, only when it completes. */
struct request {
    int (*run)(const struct request *request);
    struct object *object;
    void *pointers[4];
    uint64_t number;
    bool is_immediate; /* it completes within the call that submits it */
};

struct value {
    struct value *next;
    iov_t key, inner_key, content;
};

struct object {
    struct object *next;
    oid_t id;
    pthread_mutex_t lock;
    struct value *values;
    char *cells;
    uint64_t cell_count, cell_size, chunk_size;
};

struct container {
    struct container *next;
    char label[128];
    uuid_bytes uuid;
    struct object *objects;
};

enum handle_kind {
    HANDLE_FREE,
    HANDLE_POOL,
    HANDLE_CONTAINER,
    HANDLE_OBJECT,
    HANDLE_TRANSACTION,
};

struct handle {
    enum handle_kind kind;
    handle_t number, parent;
    void *target;
};

handle_t handle_open(enum handle_kind kind, handle_t parent, void *target);
/* NULL for a handle that is closed, or of another kind. */
struct handle *handle_find(handle_t number, enum handle_kind kind);
/* As a call of DAOS's. It fails while handles that were opened through this one are open. */
int handle_close(handle_t number, enum handle_kind kind, event_t *event);

/* As a call of DAOS's. */
int object_open(handle_t container, oid_t id, handle_t *made, event_t *event);
/* Runs the request on the handle's object, with that locked. */
int object_submit(handle_t object, struct request request, event_t *event);
struct object *object_of(handle_t object);
int object_clear(const struct request *request);

/* With no event, runs it now. */
int submit(struct request request, event_t *event);

/* Gives the content, or only its size if there is no buffer. */
static inline int share(iov_t *shared, const void *content, size_t size)
{
    if (shared->data && shared->capacity < size)
        return -DER_INVAL;
    if (shared->data)
        memcpy(shared->data, content, size);
    shared->size = shared->capacity = size;
    return 0;
}

/* For libdfs, which reaches into libdaos as the real one does. */
#pragma GCC visibility push(default)
int stand_in_errno(int result);
void stand_in_report_errno(event_t *event);
/* Room for a request's ranges that lasts as long as it does. */
ranges_t *stand_in_ranges(event_t *event);
int stand_in_read(handle_t array, ranges_t *ranges, sgl_t *list, uint64_t *size, event_t *event);
/* The bytes in all its arrays, whether or not a name leads to them. */
uint64_t stand_in_space(handle_t container);
/* A container of another process; its data stays there. */
handle_t stand_in_adopt(handle_t pool, const uuid_bytes uuid);
#pragma GCC visibility pop
