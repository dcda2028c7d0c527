#include "formats/json_parser.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/text/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    PIECE_SIZE = 64 << 10,
};

struct parser {
    const struct json_request *request;
    struct error *error;
    yajl_handle yajl;
    yajl_val root, open[DEEPEST_JSON];
    size_t depth, skipping; /* the latter counts the brackets within a list that is skipped */
    uint64_t piece_start, item_start;
    uint64_t kept_size, counted_to; /* the bytes of the file that the tree stands for */
    bool has_failed;
};

static uint64_t position_of(const struct parser *parser)
{
    return parser->piece_start + yajl_get_bytes_consumed(parser->yajl);
}

/* Lines are only counted once there is an error to place. */
static bool fail_at(struct parser *parser, uint64_t offset)
{
    FILE *stream = parser->request->stream;
    uint64_t line = 1;
    rewind(stream);
    for (int byte; offset-- > 0 && (byte = getc_unlocked(stream)) != EOF;)
        line += byte == '\n';
    parser->has_failed = true;
    return fail_in(parser->error, "%s: line %" PRIu64, parser->request->path, line);
}

/* Hands over an item of the list that was asked for, once that item is complete. */
static int end_value(struct parser *parser)
{
    const struct json_request *request = parser->request;
    if (!request->take || parser->depth != 1)
        return !request->take || parser->depth > 0; /* the list's end stops the parser */
    if (!YAJL_IS_ARRAY(parser->root))
        return fail(parser->error, "it changed while it was being read") || fail_at(parser, 0);
    yajl_val item = parser->root->u.array.values[--parser->root->u.array.len];
    bool is_taken = request->take(item, request->context, parser->error);
    yajl_tree_free(item);
    parser->counted_to = position_of(parser);
    return is_taken || fail_at(parser, parser->item_start);
}

static yajl_val add_value(struct parser *parser, yajl_type type)
{
    yajl_val value = xcalloc(1, sizeof *value),
             parent = parser->depth ? parser->open[parser->depth - 1] : NULL;
    value->type = type;
    if (!parent)
        parser->root = value;
    else if (parent->type == yajl_t_object)
        parent->u.object.values[parent->u.object.len - 1] = value;
    else
        *APPEND(parent->u.array.values, parent->u.array.len) = value;
    if (parser->depth == 1)
        parser->item_start = position_of(parser) - 1;
    return value;
}

static bool is_skipping(struct parser *parser)
{
    if (parser->skipping)
        parser->counted_to = position_of(parser);
    return parser->skipping;
}

static int take_key(void *context, const unsigned char *text, size_t size)
{
    struct parser *parser = context;
    if (is_skipping(parser))
        return true;
    yajl_val object = parser->open[parser->depth - 1];
    *APPEND(object->u.object.keys, (size_t){object->u.object.len}) =
        xstrndup((const char *)text, size);
    *APPEND(object->u.object.values, object->u.object.len) = NULL;
    return true;
}

static int take_word(struct parser *parser, yajl_type type)
{
    return is_skipping(parser) || (add_value(parser, type) && end_value(parser));
}

static int take_null(void *parser)
{
    return take_word(parser, yajl_t_null);
}

static int take_boolean(void *parser, int is_true)
{
    return take_word(parser, is_true ? yajl_t_true : yajl_t_false);
}

static int take_number(void *parser, const char *text, size_t size)
{
    if (is_skipping(parser))
        return true;
    yajl_val value = add_value(parser, yajl_t_number);
    char *rest;
    errno = 0;
    value->u.number.r = xstrndup(text, size);
    value->u.number.i = strtoll(value->u.number.r, &rest, 10);
    value->u.number.flags = !errno && !*rest ? YAJL_NUMBER_INT_VALID : 0;
    return end_value(parser);
}

static int take_string(void *parser, const unsigned char *text, size_t size)
{
    if (is_skipping(parser))
        return true;
    add_value(parser, yajl_t_string)->u.string = xstrndup((const char *)text, size);
    return end_value(parser);
}

static int begin(struct parser *parser, yajl_type type)
{
    if (parser->depth + parser->skipping == DEEPEST_JSON)
        return fail(parser->error, "it nests deeper than the limit of %d", DEEPEST_JSON) ||
               fail_at(parser, position_of(parser));
    if (!parser->skipping && type == yajl_t_array && parser->depth &&
        parser->depth == parser->request->skipped_depth) {
        struct short_text offset = id_text(position_of(parser) - 1);
        yajl_val list = add_value(parser, type);
        parser->open[parser->depth++] = list;
        take_number(parser, offset.text, strlen(offset.text));
        parser->depth--;
        parser->kept_size += position_of(parser) - parser->counted_to;
        parser->skipping = 1;
    } else if (parser->skipping) {
        parser->skipping++;
    } else {
        yajl_val value = add_value(parser, type);
        parser->open[parser->depth++] = value;
    }
    is_skipping(parser);
    return true;
}

static int begin_object(void *parser)
{
    return begin(parser, yajl_t_object);
}

static int begin_list(void *parser)
{
    return begin(parser, yajl_t_array);
}

static int end(void *context)
{
    struct parser *parser = context;
    if (is_skipping(parser)) {
        parser->skipping--;
        return true;
    }
    parser->depth--;
    return end_value(parser);
}

/* yajl reads an unfinished string from its start with each piece, so the pieces grow with it. */
static yajl_status feed(struct parser *parser, uint8_t **piece)
{
    for (;;) {
        uint64_t pending = parser->piece_start - parser->counted_to;
        size_t size = min_u64(PIECE_SIZE + pending / 2, LARGEST_JSON_TREE + 1 - pending);
        *piece = xrealloc(*piece, size, 1);
        if ((size = fread(*piece, 1, size, parser->request->stream)) == 0)
            return yajl_complete_parse(parser->yajl);
        yajl_status status = yajl_parse(parser->yajl, *piece, size);
        if (status != yajl_status_ok)
            return status;
        if (parser->kept_size + position_of(parser) - parser->counted_to > LARGEST_JSON_TREE) {
            error_set(parser->error, "a value is larger than the limit of %d bytes",
                      LARGEST_JSON_TREE);
            fail_at(parser, position_of(parser));
            return yajl_status_client_canceled;
        }
        parser->piece_start += size;
    }
}

yajl_val json_parse(const struct json_request *request, struct error *error)
{
    static const yajl_callbacks callbacks = {take_null,   take_boolean, .yajl_number = take_number,
                                             take_string, begin_object, take_key,
                                             end,         begin_list,   end};
    struct parser parser = {request, error, .piece_start = (uint64_t)ftello(request->stream)};
    parser.counted_to = parser.piece_start;
    require_memory((parser.yajl = yajl_alloc(&callbacks, NULL, &parser)));
    yajl_config(parser.yajl, yajl_allow_comments, 1);
    uint8_t *piece = NULL;
    if (feed(&parser, &piece) == yajl_status_error) {
        char *why = (char *)yajl_get_error(parser.yajl, false, NULL, 0);
        require_memory(why);
        error_set(error, "it is not JSON: %.*s", (int)strcspn(why, "\n"), why);
        yajl_free_error(parser.yajl, (uint8_t *)why);
        fail_at(&parser, position_of(&parser));
    }
    free(piece);
    yajl_free(parser.yajl);
    if (!parser.has_failed)
        return parser.root;
    yajl_tree_free(parser.root);
    return NULL;
}
