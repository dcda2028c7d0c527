#include "formats/json_tree.h"

#include "base/file.h"

#include <string.h>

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

yajl_val json_tree_read(const char *path, struct error *error)
{
    struct bytes file = {0};
    yajl_val tree = NULL;
    char why[200] = "";
    if (file_read(path, LARGEST_JSON_TREE, &file, error)) {
        const char *text = (const char *)file.data;
        text += strncmp(text, "\ufeff", 3) == 0 ? 3 : 0;
        if (!nests_within_limit(text))
            error_set(error, "%s: it nests deeper than the limit of %d", path, DEEPEST_JSON);
        else if (!(tree = yajl_tree_parse(text, why, sizeof why)))
            error_set(error, "%s: it is not JSON: %.*s", path, (int)strcspn(why, "\n"), why);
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
