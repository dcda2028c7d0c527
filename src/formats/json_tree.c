#include "formats/json_tree.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/text/text.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* yajl frees a tree by recursion. */
static bool nests_within_limit(const char *text)
{
    bool is_in_string = false;
    for (int depth = 0; *text; text++) {
        if (is_in_string && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            is_in_string = !is_in_string;
        else if (!is_in_string)
            depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
        if (depth > DEEPEST_JSON)
            return false;
    }
    return true;
}

void json_skip_mark(FILE *stream)
{
    char start[3];
    if (fread(start, 1, sizeof start, stream) < sizeof start ||
        memcmp(start, "\ufeff", sizeof start) != 0)
        rewind(stream);
}

void json_explain_syntax(const char *path, struct error *error)
{
    FILE *stream = fopen(path, "rbe");
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    require_memory(parser);
    yajl_status status = yajl_status_ok;
    uint64_t line = 1;
    uint8_t text[4096];
    if (stream)
        json_skip_mark(stream);
    for (size_t size;
         stream && status == yajl_status_ok && (size = fread(text, 1, sizeof text, stream)) > 0;) {
        status = yajl_parse(parser, text, size);
        for (size_t i = 0;
             i < (status == yajl_status_ok ? size : min_u64(yajl_get_bytes_consumed(parser), size));
             i++)
            line += text[i] == '\n';
    }
    if (status == yajl_status_ok)
        yajl_complete_parse(parser);
    char *why = (char *)yajl_get_error(parser, false, NULL, 0);
    require_memory(why);
    error_set(error, "%s: line %" PRIu64 ": it is not JSON: %.*s", path, line,
              (int)strcspn(why, "\n"), why);
    yajl_free_error(parser, (uint8_t *)why);
    yajl_free(parser);
    if (stream)
        fclose(stream);
}

yajl_val json_tree_read(const char *path, struct error *error)
{
    struct bytes file = {0};
    yajl_val tree = NULL;
    if (file_read(path, LARGEST_JSON_TREE, &file, error)) {
        const char *text = (const char *)file.data;
        text += strncmp(text, "\ufeff", 3) == 0 ? 3 : 0;
        if (!nests_within_limit(text))
            error_set(error, "%s: it nests deeper than the limit of %d", path, DEEPEST_JSON);
        else if (!(tree = yajl_tree_parse(text, NULL, 0)))
            json_explain_syntax(path, error);
    }
    bytes_free(&file);
    return tree;
}

yajl_val json_member(yajl_val object, const char *key)
{
    return object ? yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any) : NULL;
}

size_t json_length(yajl_val array)
{
    return YAJL_IS_ARRAY(array) ? array->u.array.len : 0;
}

yajl_val json_item(yajl_val array, size_t index)
{
    return index < json_length(array) ? array->u.array.values[index] : NULL;
}

const char *json_string_at(yajl_val object, const char *key)
{
    yajl_val value = json_member(object, key);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

uint32_t json_index(yajl_val number)
{
    return YAJL_IS_INTEGER(number) && number->u.number.i >= 0 && number->u.number.i < UINT32_MAX
               ? (uint32_t)number->u.number.i
               : UINT32_MAX;
}

uint32_t json_index_at(yajl_val object, const char *key)
{
    return json_index(json_member(object, key));
}

bool json_whole(yajl_val number, uint64_t *value)
{
    return YAJL_IS_NUMBER(number) && parse_count(number->u.number.r, value);
}
