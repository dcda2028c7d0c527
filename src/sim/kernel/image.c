/* The layout, little-endian, where a text is a length byte and that many bytes:
 *
 *   magic, u8 version, text name, u16 nodes
 *   each node: texts name, operation, datatype and array; u32 value;
 *              for each operand of the operation: u8 connected, u8 result, u16 node */
#include "sim/kernel/image.h"

#include "base/cursor.h"

static const char MAGIC[] = IMAGE_MAGIC;

enum {
    IMAGE_VERSION = 1,
};

static void append_name(struct bytes *image, const char *name)
{
    bytes_append_uint(image, strlen(name), 1);
    bytes_append(image, name, strlen(name));
}

static void encode_node(const struct node *node, struct bytes *image)
{
    append_name(image, node->name);
    append_name(image, node->operation->name);
    append_name(image, node->datatype->name);
    append_name(image, node->array);
    bytes_append_uint(image, node->value, 4);
    for (unsigned i = 0; node->operation->operands[i]; i++) {
        bytes_append_uint(image, node->operands[i].connected, 1);
        bytes_append_uint(image, node->operands[i].result, 1);
        bytes_append_uint(image, node->operands[i].node, 2);
    }
}

void image_encode(const struct kernel *kernel, struct bytes *image)
{
    bytes_append(image, MAGIC, sizeof MAGIC);
    bytes_append_uint(image, IMAGE_VERSION, 1);
    append_name(image, kernel->name);
    bytes_append_uint(image, kernel->node_count, 2);
    for (unsigned i = 0; i < kernel->node_count; i++)
        encode_node(&kernel->nodes[i], image);
}

static void take_name(struct cursor *image, char name[NAME_SIZE])
{
    size_t size = cursor_uint(image, 1);
    const uint8_t *text = cursor_take(image, size);
    image->failed |= size >= NAME_SIZE;
    memset(name, 0, NAME_SIZE);
    if (text && !image->failed)
        memcpy(name, text, size);
}

static bool decode_node(struct cursor *image, struct node *node)
{
    char operation[NAME_SIZE], datatype[NAME_SIZE];
    take_name(image, node->name);
    take_name(image, operation);
    take_name(image, datatype);
    take_name(image, node->array);
    node->value = (uint32_t)cursor_uint(image, 4);
    node->operation = operation_find(operation);
    node->datatype = datatype_find(datatype);
    if (!node->operation || !node->datatype)
        return false;
    for (unsigned i = 0; node->operation->operands[i]; i++) {
        node->operands[i].connected = cursor_uint(image, 1);
        node->operands[i].result = (uint8_t)cursor_uint(image, 1);
        node->operands[i].node = (uint16_t)cursor_uint(image, 2);
    }
    return !image->failed;
}

static bool decode_graph(struct cursor *image, struct kernel *kernel, struct error *error)
{
    char name[NAME_SIZE];
    take_name(image, name);
    if (!kernel_create(kernel, cursor_uint(image, 2), error))
        return false;
    memcpy(kernel->name, name, sizeof name);
    for (unsigned i = 0; i < kernel->node_count; i++)
        if (!decode_node(image, &kernel->nodes[i]))
            return fail(error, "node %u is cut short or has an unknown operation or datatype", i);
    return kernel_finish(kernel, error);
}

bool image_decode(const void *image, size_t size, struct kernel *kernel, struct error *error)
{
    *kernel = (struct kernel){0};
    struct cursor cursor = cursor_over(image, size);
    const uint8_t *magic = cursor_take(&cursor, sizeof MAGIC);
    if (!magic || memcmp(magic, MAGIC, sizeof MAGIC) != 0)
        return fail(error, "the xclbin or ELF was not made by `weft pack`");
    unsigned version = (unsigned)cursor_uint(&cursor, 1);
    if (version != IMAGE_VERSION)
        return fail(error, "the kernel was packed in format %u, and this weft reads format %d",
                    version, IMAGE_VERSION);
    return decode_graph(&cursor, kernel, error) || fail_in(error, "the packed kernel is damaged");
}
