#include "formats/json_tree.h"

#include "base/app/files/overwrite.h"
#include "base/text/text.h"
#include "base/text/text_file.h"
#include "formats/json_parser.h"

#include <string.h>

yajl_val json_tree_read(const char *path, const char *const integers[], struct error *error)
{
    overwrite_protect(path);
    FILE *stream = text_open(path, error);
    if (!stream) {
        error_add_context(error, "%s", path);
        return NULL;
    }
    yajl_val tree = json_parse(&(struct json_request){path, .stream = stream}, error);
    fclose(stream);
    if (!integers || json_check_integers(tree, integers, error))
        return tree;
    error_add_context(error, "%s", path);
    yajl_tree_free(tree);
    return NULL;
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

static bool check_integer(yajl_val value, const char *key, struct error *error)
{
    const char *number = YAJL_IS_NUMBER(value) ? value->u.number.r : NULL,
               *text = YAJL_GET_STRING(value);
    return number ? !strpbrk(number, ".eE") ||
                        fail(error, "\"%s\" takes a whole number, not %s", key, number)
           : text ? fail(error, "\"%s\" takes a whole number, not the text \"%s\"", key, text)
                  : fail(error, "\"%s\" takes a whole number", key);
}

static bool check_member(yajl_val value, const char *key, const char *const keys[],
                         struct error *error)
{
    const char *const *listed = keys;
    while (*listed && strcmp(*listed, key) != 0)
        listed++;
    if (!*listed)
        return json_check_integers(value, keys, error);
    for (size_t i = 0; i < json_length(value); i++)
        if (!check_integer(json_item(value, i), key, error))
            return false;
    return YAJL_IS_ARRAY(value) || check_integer(value, key, error);
}

bool json_check_integers(yajl_val tree, const char *const keys[], struct error *error)
{
    for (size_t i = 0; i < json_length(tree); i++)
        if (!json_check_integers(json_item(tree, i), keys, error))
            return false;
    for (size_t i = 0; YAJL_IS_OBJECT(tree) && i < tree->u.object.len; i++)
        if (!check_member(tree->u.object.values[i], tree->u.object.keys[i], keys, error))
            return false;
    return true;
}
