/* The layout, little-endian, where a text is a length byte and that many bytes:
 *
 *   magic, u8 version, text name, u16 nodes
 *   each node: texts name, operation, datatype and array; u32 value; u8 flat, u8 guarded;
 *              for each operand of the operation: u8 connected, u8 result, u16 node, u32 depth
 *
 * Recordings hold images of version 1, which has no flat, guarded or depth, and no operand for a
 * first token. */
#include "sim/kernel/image.h"

#include "base/cursor.h"

static const char MAGIC[] = IMAGE_MAGIC;

enum {
    IMAGE_VERSION = 2,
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
    bytes_append_uint(image, node->is_flat, 1);
    bytes_append_uint(image, node->is_guarded, 1);
    for (unsigned i = 0; node->operation->operands[i]; i++) {
        bytes_append_uint(image, node->operands[i].connected, 1);
        bytes_append_uint(image, node->operands[i].result, 1);
        bytes_append_uint(image, node->operands[i].node, 2);
        bytes_append_uint(image, node->operands[i].depth, 4);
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

static bool decode_node(struct cursor *image, unsigned version, struct node *node)
{
    char operation[NAME_SIZE], datatype[NAME_SIZE];
    take_name(image, node->name);
    take_name(image, operation);
    take_name(image, datatype);
    take_name(image, node->array);
    node->value = (uint32_t)cursor_uint(image, 4);
    node->is_flat = version > 1 && cursor_uint(image, 1);
    node->is_guarded = version > 1 && cursor_uint(image, 1);
    node->operation = operation_find(operation);
    node->datatype = datatype_find(datatype);
    if (!node->operation || !node->datatype)
        return false;
    for (unsigned i = 0; node->operation->operands[i]; i++) {
        if (version == 1 && node->operation->operands[i] == TYPE_FIRST)
            break;
        node->operands[i].connected = cursor_uint(image, 1);
        node->operands[i].result = (uint8_t)cursor_uint(image, 1);
        node->operands[i].node = (uint16_t)cursor_uint(image, 2);
        node->operands[i].depth = version > 1 ? (uint32_t)cursor_uint(image, 4) : 0;
        image->failed |= node->operands[i].depth > DEEPEST_FIFO;
    }
    return !image->failed;
}

static bool decode_graph(struct cursor *image, unsigned version, struct kernel *kernel,
                         struct error *error)
{
    char name[NAME_SIZE];
    take_name(image, name);
    if (!kernel_create(kernel, cursor_uint(image, 2), error))
        return false;
    memcpy(kernel->name, name, sizeof name);
    for (unsigned i = 0; i < kernel->node_count; i++)
        if (!decode_node(image, version, &kernel->nodes[i]))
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
    if (version == 0 || version > IMAGE_VERSION)
        return fail(error,
                    "the kernel was packed in format %u, and this weft reads formats up to %d",
                    version, IMAGE_VERSION);
    return decode_graph(&cursor, version, kernel, error) ||
           fail_in(error, "the packed kernel is damaged");
}
