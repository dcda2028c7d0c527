#include "formats/waveform/names.h"

#include "base/app/alloc.h"

#include <ctype.h>
#include <stdlib.h>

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

/* Whether the first `length` characters of the text are the end of the scope's path. */
static bool ends_in(const struct hierarchy *hierarchy, uint32_t scope, const char *text,
                    size_t length)
{
    for (; length > 0 && scope != ROOT; scope = hierarchy->scopes[scope].parent) {
        size_t own = strlen(hierarchy->scopes[scope].name);
        if (own > length ||
            strncasecmp(text + length - own, hierarchy->scopes[scope].name, own) != 0 ||
            (own < length && text[length - own - 1] != '.'))
            return false;
        length -= own + (own < length);
    }
    return length == 0 || (length == 3 && strncmp(text, "TOP", 3) == 0);
}

bool find_scope(struct hierarchy *hierarchy, const char *text, uint32_t *scope, struct error *error)
{
    struct name_list fitting = {0}, outermost = {0};
    for (uint32_t s = ROOT + 1; s < hierarchy->scope_count; s++) {
        if (ends_in(hierarchy, s, text, strlen(text)))
            name_list_add(&fitting, path_of(hierarchy, *scope = s, ""));
        if (hierarchy->scopes[s].depth <= 2)
            name_list_add(&outermost, path_of(hierarchy, s, ""));
    }
    const char *lists[] = {name_list_finish(&fitting, hierarchy),
                           name_list_finish(&outermost, hierarchy)};
    return fitting.count == 1 ||
           (fitting.count
                ? fail(error, "\"%s\" may be any of %s", text, lists[0])
                : fail(error, "there is no scope \"%s\"; the outermost are %s", text, lists[1]));
}

static int by_name_and_depth(const void *left, const void *right, void *context)
{
    const struct hierarchy *hierarchy = context;
    const struct variable *a = hierarchy->variables + *(const uint32_t *)left,
                          *b = hierarchy->variables + *(const uint32_t *)right;
    return strcmp(a->folded, b->folded)
               ?: (int)(hierarchy->scopes[a->scope].depth - hierarchy->scopes[b->scope].depth) ?: (a > b) - (a < b);
}

static size_t first_called(struct hierarchy *hierarchy, const char *name)
{
    if (!hierarchy->by_name) {
        hierarchy->by_name = xcalloc(hierarchy->variable_count, sizeof(uint32_t));
        for (uint32_t v = 0; v < hierarchy->variable_count; v++)
            hierarchy->by_name[v] = v;
        qsort_r(hierarchy->by_name, hierarchy->variable_count, sizeof(uint32_t), by_name_and_depth,
                hierarchy);
    }
    size_t low = 0;
    for (size_t high = hierarchy->variable_count; low < high;) {
        if (strcasecmp(hierarchy->variables[hierarchy->by_name[(low + high) / 2]].folded, name) < 0)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

/* The outermost that fits. A name may have dots of its own, so each is tried. */
static const struct variable *find_variable(struct hierarchy *hierarchy, const char *text,
                                            struct error *error)
{
    const struct variable *found = NULL;
    for (const char *name = text; name && !found; name = strchr(name, '.'), name += name != NULL) {
        for (size_t i = first_called(hierarchy, name); i < hierarchy->variable_count; i++) {
            const struct variable *next = &hierarchy->variables[hierarchy->by_name[i]];
            if (strcasecmp(next->folded, name) != 0 ||
                (found &&
                 hierarchy->scopes[next->scope].depth > hierarchy->scopes[found->scope].depth))
                break;
            if (!ends_in(hierarchy, next->scope, text, name > text ? (size_t)(name - text) - 1 : 0))
                continue;
            if (found && next->signal != found->signal && next->scope != found->scope) {
                error_set(error, "\"%s\" may be %s or %s", text,
                          path_of(hierarchy, found->scope, found->name),
                          path_of(hierarchy, next->scope, next->name));
                return NULL;
            }
            found = !found || strcmp(next->name, name) == 0 ? next : found;
        }
    }
    if (!found)
        error_set(error, "there is no signal \"%s\"", text);
    return found;
}

bool find_field(struct hierarchy *hierarchy, const char *text, struct field *field,
                struct error *error)
{
    const struct variable *variable = find_variable(hierarchy, text, error);
    const char *bracket = strrchr(text, '[');
    if (variable)
        *field = (struct field){variable->signal, 0, width_of(hierarchy, variable)};
    if (variable || !bracket)
        return variable;
    char *end;
    int64_t bits[2] = {(int32_t)strtol(bracket + 1, &end, 10)};
    bits[1] = *end == ':' ? (int32_t)strtol(end + 1, &end, 10) : bits[0];
    if (strcmp(end, "]") != 0 ||
        !(variable = find_variable(
              hierarchy, pool_copy(&hierarchy->pool, text, (size_t)(bracket - text)), error)))
        return false;
    for (size_t i = 0; i < 2; i++) {
        bits[i] = variable->left >= variable->right ? bits[i] - variable->right
                                                    : variable->right - bits[i];
        if (bits[i] < 0 || bits[i] >= width_of(hierarchy, variable))
            return fail(error, "\"%s\" is outside its signal's [%d:%d]", text, variable->left,
                        variable->right);
    }
    *field = (struct field){variable->signal, (uint32_t)bits[bits[1] < bits[0]],
                            (uint32_t)labs(bits[0] - bits[1]) + 1};
    return true;
}

bool find_tap(struct hierarchy *hierarchy, const char *text, struct tap *tap, struct error *error)
{
    bool is_inverted = *text == '!' || *text == '~';
    struct field field = {ALWAYS_HIGH, 0, 1};
    text += is_inverted + strspn(text + is_inverted, " ");
    if (strcmp(text, "1") != 0 && !find_field(hierarchy, text, &field, error))
        return false;
    *tap = (struct tap){field.signal, field.low, is_inverted};
    return field.width == 1 ||
           fail(error, "\"%s\" has %u bits; choose one, as in %s[0]", text, field.width, text);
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
