#include "formats/waveform/names.h"

#include "base/app/alloc.h"

#include <ctype.h>

enum {
    NAMES_LISTED = 8,
};

const struct variable *variable_from(const struct hierarchy *hierarchy, uint32_t scope,
                                     const char *folded)
{
    size_t low = 0;
    for (size_t high = hierarchy->variable_count; low < high;) {
        const struct variable *middle = &hierarchy->variables[(low + high) / 2];
        if (middle->scope < scope || (middle->scope == scope && strcmp(middle->folded, folded) < 0))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low < hierarchy->variable_count && hierarchy->variables[low].scope == scope
               ? &hierarchy->variables[low]
               : NULL;
}

const struct variable *variable_after(const struct hierarchy *hierarchy,
                                      const struct variable *variable)
{
    return variable + 1 < hierarchy->variables + hierarchy->variable_count &&
                   variable[1].scope == variable->scope
               ? variable + 1
               : NULL;
}

const struct variable *variable_called(const struct hierarchy *hierarchy, uint32_t scope,
                                       const char *folded)
{
    const struct variable *variable = variable_from(hierarchy, scope, folded);
    return variable && strcmp(variable->folded, folded) == 0 ? variable : NULL;
}

static void append_path(const struct hierarchy *hierarchy, uint32_t scope, struct bytes *path)
{
    if (scope == ROOT)
        return;
    append_path(hierarchy, hierarchy->scopes[scope].parent, path);
    bytes_format(path, "%s%s", path->size ? "." : "", hierarchy->scopes[scope].name);
}

static const char *keep_text(struct hierarchy *hierarchy, struct bytes *text)
{
    require_memory(!text->failed);
    const char *kept =
        pool_copy(&hierarchy->pool, text->size ? (char *)text->data : "", text->size);
    bytes_free(text);
    return kept;
}

const char *path_of(struct hierarchy *hierarchy, uint32_t scope, const char *name)
{
    struct bytes path = {0};
    append_path(hierarchy, scope, &path);
    bytes_format(&path, "%s%s", path.size && *name ? "." : "", name);
    return keep_text(hierarchy, &path);
}

bool is_within(const struct hierarchy *hierarchy, uint32_t scope, uint32_t outer)
{
    while (scope > outer)
        scope = hierarchy->scopes[scope].parent;
    return scope == outer;
}

void name_list_add(struct name_list *list, const char *name)
{
    if (list->count++ < NAMES_LISTED)
        bytes_format(&list->text, "%s%.80s", list->count > 1 ? ", " : "", name);
}

const char *name_list_finish(struct name_list *list, struct hierarchy *hierarchy)
{
    if (list->count > NAMES_LISTED)
        bytes_format(&list->text, " and %zu more", list->count - NAMES_LISTED);
    bytes_format(&list->text, "%s", list->count ? "" : "none");
    return keep_text(hierarchy, &list->text);
}

bool has_word(const char *name, const char *words)
{
    for (size_t length; *name; name += length ?: 1) {
        for (length = 0;
             isalpha((uint8_t)name[length]) &&
             !(length && isupper((uint8_t)name[length]) && islower((uint8_t)name[length - 1]));)
            length++;
        for (const char *word = words; length && *word;
             word += strcspn(word, " "), word += *word == ' ')
            if (strcspn(word, " ") == length && strncasecmp(word, name, length) == 0)
                return true;
    }
    return false;
}
