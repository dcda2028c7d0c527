/* Arrow's arrays and schemas, in memory that their consumer releases, on any thread. */
#pragma once

#include "tables/cell.h"

#include <stddef.h>
#include <weft/arrow.h>

/* Several arrays may use one. */
struct buffer {
    _Atomic size_t users;
    void *data;
};

/* Takes over `data`, which is from malloc. */
struct buffer *buffer_of(void *data);
struct buffer *buffer_share(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

/* Takes the buffers over, of which there are at most three. The first may be NULL. */
struct ArrowArray *array_of(size_t length, struct buffer *const buffers[], size_t count);

void schema_export(const struct column columns[], size_t count, struct ArrowSchema *out);
