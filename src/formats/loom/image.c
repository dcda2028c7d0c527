/* LOOM's runtime image, in its two forms: the hardware's modules, ports and channels. */
#include "base/app/files/file.h"
#include "base/limits.h"
#include "formats/json_tree.h"
#include "formats/loom/parts.h"

#define MAGIC "FCCSIMG1"

enum {
    IMAGE_VERSION = 2,
    PORT_SIZE = 20,
    CHANNEL_TAIL = 18,
    PE_TAIL = 29,
};

/* A binary trace has no table of modules, so the image names them. */
static struct element *add_module(struct parts *parts, uint32_t id, uint32_t kind,
                                  struct cursor name)
{
    struct element *element = parts_element(parts, id);
    if (element->kind == ELEMENT_UNKNOWN && !*element->component) {
        element->kind = kind < ELEMENT_KINDS ? kind : ELEMENT_UNKNOWN;
        element->name = element->component = parts_text(parts, (const char *)name.at, name.left);
        element->operation = kind == ELEMENT_UNIT ? element->name : "";
    }
    return element;
}

static bool is_named(struct cursor name, const char *text)
{
    return name.left == strlen(text) && memcmp(name.at, text, name.left) == 0;
}

static void take_attribute(struct element *element, struct cursor name, uint32_t value)
{
    element->latency = is_named(name, "latency") ? value : element->latency;
    element->depth = is_named(name, "depth") ? value : element->depth;
}

static void place_unit(struct parts *parts, uint32_t id, uint32_t row, uint32_t column)
{
    struct element *element = parts_element(parts, id);
    element->row = row;
    element->column = column;
}

static struct cursor text_at(yajl_val object, const char *key)
{
    return cursor_over(json_string_at(object, key), strlen(json_string_at(object, key)));
}

static void read_module_json(yajl_val module, struct parts *parts)
{
    struct element *element = add_module(parts, json_index_at(module, "hw_node_id"),
                                         json_index_at(module, "kind"), text_at(module, "name"));
    yajl_val lists[] = {json_member(module, "input_ports"), json_member(module, "output_ports")};
    for (size_t side = 0; side < SIDES; side++)
        for (uint32_t i = 0; i < json_length(lists[side]); i++)
            parts_add_port(parts, json_index(json_item(lists[side], i)), element, i);
    yajl_val attributes = json_member(module, "int_attrs"), one;
    for (size_t i = 0; (one = json_item(attributes, i)); i++)
        take_attribute(element, text_at(one, "name"), json_index_at(one, "value"));
}

bool read_image_json(const char *path, struct parts *parts, struct error *error)
{
    static const char *const integers[] = {"version",  "hw_node_id", "input_ports", "output_ports",
                                           "src_port", "dst_port",   "fu_node_ids", "row",
                                           "col",      NULL};
    yajl_val tree = json_tree_read(path, integers, error),
             model = json_member(tree, "static_model"), one;
    bool is_image = json_index_at(tree, "version") == IMAGE_VERSION && model;
    for (size_t i = 0; is_image && (one = json_item(json_member(model, "modules"), i)); i++)
        read_module_json(one, parts);
    for (size_t i = 0; is_image && (one = json_item(json_member(model, "channels"), i)); i++)
        parts_channel(parts, json_index_at(one, "src_port"), json_index_at(one, "dst_port"));
    for (size_t i = 0; is_image && (one = json_item(json_member(model, "pes"), i)); i++)
        for (size_t k = 0; k < json_length(json_member(one, "fu_node_ids")); k++)
            place_unit(parts, json_index(json_item(json_member(one, "fu_node_ids"), k)),
                       json_index_at(one, "row"), json_index_at(one, "col"));
    if (tree && !is_image)
        error_set(error, "%s: not a LOOM runtime image of version %d", path, IMAGE_VERSION);
    yajl_tree_free(tree);
    return is_image;
}

static uint32_t take_index(struct cursor *in)
{
    return (uint32_t)cursor_uint(in, sizeof(uint32_t));
}

/* A count that the rest of the file cannot hold fails the cursor. */
static uint64_t take_count(struct cursor *in)
{
    uint64_t count = cursor_uint(in, sizeof count);
    return count <= in->left || cursor_take(in, count) ? count : 0;
}

static struct cursor take_list(struct cursor *in, size_t item_size)
{
    return cursor_split(in, take_count(in) * item_size);
}

static void read_module_binary(struct cursor *in, struct parts *parts)
{
    uint32_t id = take_index(in), kind = (uint32_t)(cursor_uint(in, 2) >> 8);
    struct cursor name = take_list(in, 1);
    take_list(in, 1);
    take_list(in, 1);
    if (in->failed)
        return;
    struct element *element = add_module(parts, id, kind, name);
    for (size_t side = 0; side < SIDES; side++) {
        struct cursor ports = take_list(in, sizeof(uint32_t));
        for (uint32_t number = 0; ports.left > 0; number++)
            parts_add_port(parts, take_index(&ports), element, number);
    }
    for (uint64_t left = take_count(in); left > 0 && !in->failed; left--) {
        struct cursor key = take_list(in, 1);
        take_attribute(element, key, (uint32_t)cursor_uint(in, 8));
    }
    /* Then texts, and lists of bytes, of words and of texts. */
    static const size_t item_sizes[] = {1, 1, 8, 0};
    for (size_t i = 0; i < COUNT_OF(item_sizes); i++) {
        for (uint64_t left = take_count(in); left > 0 && !in->failed; left--) {
            take_list(in, 1);
            for (uint64_t texts = item_sizes[i] ? 1 : take_count(in); texts > 0 && !in->failed;
                 texts--)
                take_list(in, item_sizes[i] ?: 1);
        }
    }
}

static bool read_binary(struct cursor *in, struct parts *parts)
{
    if (!is_named(cursor_split(in, strlen(MAGIC)), MAGIC) || take_index(in) != IMAGE_VERSION)
        return false;
    take_list(in, PORT_SIZE);
    for (uint64_t left = take_count(in); left > 0 && !in->failed; left--)
        read_module_binary(in, parts);
    for (uint64_t left = take_count(in); left > 0 && !in->failed; left--) {
        take_index(in);
        uint32_t from = take_index(in), to = take_index(in);
        if (cursor_take(in, CHANNEL_TAIL))
            parts_channel(parts, from, to);
    }
    for (uint64_t left = take_count(in); left > 0 && !in->failed; left--) {
        take_list(in, 1);
        take_list(in, 1);
        struct cursor units = take_list(in, sizeof(uint32_t));
        uint32_t row = take_index(in), column = take_index(in);
        for (cursor_take(in, PE_TAIL); units.left > 0 && !in->failed;)
            place_unit(parts, take_index(&units), row, column);
    }
    return !in->failed;
}

bool read_image_binary(const char *path, struct parts *parts, struct error *error)
{
    struct bytes file = {0};
    bool ok = file_read(path, LARGEST_JSON_TREE, &file, error) &&
              (read_binary(&(struct cursor){file.data, file.size, false}, parts) ||
               fail(error, "%s: cut short, or not a LOOM runtime image of version %d", path,
                    IMAGE_VERSION));
    bytes_free(&file);
    return ok;
}
