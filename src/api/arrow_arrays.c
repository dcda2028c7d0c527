#include "api/arrow_arrays.h"

#include "base/app/alloc.h"

#include <stdlib.h>

enum {
    MOST_BUFFERS = 3,
};

struct array_memory {
    struct buffer *buffers[MOST_BUFFERS];
    const void *addresses[MOST_BUFFERS];
};

struct buffer *buffer_of(void *data)
{
    struct buffer *buffer = xcalloc(1, sizeof *buffer);
    buffer->data = data;
    return buffer_share(buffer);
}

struct buffer *buffer_share(struct buffer *buffer)
{
    buffer->users++;
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer || --buffer->users > 0)
        return;
    free(buffer->data);
    free(buffer);
}

/* A consumer may move any child out, and release that by itself. */
static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i <= array->n_children; i++) {
        struct ArrowArray *part = i < array->n_children ? array->children[i] : array->dictionary;
        if (part && part->release)
            part->release(part);
        free(part);
    }
    struct array_memory *memory = array->private_data;
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        buffer_release(memory->buffers[i]);
    free(memory);
    free(array->children);
    array->release = NULL;
}

struct ArrowArray *array_of(size_t length, struct buffer *const buffers[], size_t count)
{
    struct array_memory *memory = xcalloc(1, sizeof *memory);
    for (size_t i = 0; i < count; i++) {
        memory->buffers[i] = buffers[i];
        memory->addresses[i] = buffers[i] ? buffers[i]->data : NULL;
    }
    struct ArrowArray *array = xcalloc(1, sizeof *array);
    *array = (struct ArrowArray){(int64_t)length, .n_buffers = (int64_t)count,
                                 .buffers = memory->addresses, .release = release_array, memory};
    return array;
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i <= schema->n_children; i++) {
        struct ArrowSchema *part =
            i < schema->n_children ? schema->children[i] : schema->dictionary;
        if (part && part->release)
            part->release(part);
        free(part);
    }
    free(schema->children);
    schema->release = NULL;
}

static struct ArrowSchema *new_field(const char *name, enum column_type type)
{
    static const char *const formats[] = {
        [TEXTS] = "u", [LABELS] = "i", [NUMBERS] = "l", [REALS] = "g"};
    struct ArrowSchema *field = xcalloc(1, sizeof *field);
    *field = (struct ArrowSchema){formats[type], name, .flags = ARROW_FLAG_NULLABLE,
                                  .release = release_schema};
    return field;
}

void schema_export(const struct column columns[], size_t count, struct ArrowSchema *out)
{
    struct ArrowSchema **fields = xcalloc(count, sizeof(struct ArrowSchema *));
    for (size_t i = 0; i < count; i++) {
        fields[i] = new_field(columns[i].name, columns[i].type);
        fields[i]->dictionary = columns[i].type == LABELS ? new_field("", TEXTS) : NULL;
    }
    *out = (struct ArrowSchema){"+s", "", .n_children = (int64_t)count, fields,
                                .release = release_schema};
}
