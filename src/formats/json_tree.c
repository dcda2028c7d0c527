#include "formats/json_tree.h"

#include "base/app/files/overwrite.h"
#include "base/text/text.h"
#include "base/text/text_file.h"
#include "formats/json_parser.h"

#include <string.h>

yajl_val json_tree_read(const char *path, struct error *error)
{
    overwrite_protect(path);
    FILE *stream = text_open(path, error);
    if (!stream) {
        error_add_context(error, "%s", path);
        return NULL;
    }
    yajl_val tree = json_parse(&(struct json_request){path, .stream = stream}, error);
    fclose(stream);
    return tree;
}

bool json_starts_object(const char *start)
{
    start = text_after_mark(start);
    return start[strspn(start, " \t\r\n")] == '{';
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
