#include "formats/waveform/lookup.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "formats/waveform/names.h"

#include <ctype.h>
#include <stdlib.h>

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

/* A path, read from its end: `length` characters of the text, and then the scope's own path. */
struct backwards {
    const char *text;
    size_t length;
    uint32_t scope;
};

/* In lower case, with a dot before each scope. 0 after the last. */
static int step_back(const struct hierarchy *hierarchy, struct backwards *path)
{
    if (path->length)
        return tolower((uint8_t)path->text[--path->length]);
    if (path->scope == ROOT)
        return 0;
    const struct scope *scope = &hierarchy->scopes[path->scope];
    *path = (struct backwards){scope->name, strlen(scope->name), scope->parent};
    return '.';
}

static struct backwards backwards_from(const struct variable *variable)
{
    return (struct backwards){variable->folded, strlen(variable->folded), variable->scope};
}

/* With `is_ending`, a path equals any `other` that it ends in. */
static int compare_backwards(const struct hierarchy *hierarchy, struct backwards path,
                             struct backwards other, bool is_ending)
{
    for (;;) {
        int own = step_back(hierarchy, &path), others = step_back(hierarchy, &other);
        if (own != others || !others)
            return is_ending && !others ? 0 : own - others;
    }
}

static int by_path_backwards(const void *left, const void *right, void *context)
{
    const struct hierarchy *hierarchy = context;
    const struct variable *a = hierarchy->variables + *(const uint32_t *)left,
                          *b = hierarchy->variables + *(const uint32_t *)right;
    return compare_backwards(hierarchy, backwards_from(a), backwards_from(b), false)
               ?: (a > b) - (a < b);
}

/* The variables whose paths end in the text are neighbours in `by_ending`. This gives their places.
 */
static struct range ending_in(struct hierarchy *hierarchy, const char *text)
{
    if (!hierarchy->by_ending) {
        hierarchy->by_ending = xcalloc(hierarchy->variable_count, sizeof(uint32_t));
        for (uint32_t v = 0; v < hierarchy->variable_count; v++)
            hierarchy->by_ending[v] = v;
        qsort_r(hierarchy->by_ending, hierarchy->variable_count, sizeof(uint32_t),
                by_path_backwards, hierarchy);
    }
    struct backwards ending = {text, strlen(text), ROOT};
    size_t bounds[2] = {0};
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        for (size_t high = hierarchy->variable_count; bounds[is_upper] < high;) {
            size_t middle = (bounds[is_upper] + high) / 2;
            struct backwards path =
                backwards_from(&hierarchy->variables[hierarchy->by_ending[middle]]);
            if (compare_backwards(hierarchy, path, ending, true) < is_upper)
                bounds[is_upper] = middle + 1;
            else
                high = middle;
        }
    }
    return (struct range){bounds[0], bounds[1]};
}

/* The part of the text that is the variable's name, if what comes before ends its scope's path. */
static const char *name_within(const struct hierarchy *hierarchy, const struct variable *variable,
                               const char *text)
{
    size_t length = strlen(text), own = strlen(variable->folded);
    if (own >= length)
        return own == length && strcasecmp(text, variable->folded) == 0 ? text : NULL;
    return text[length - own - 1] == '.' &&
                   ends_in(hierarchy, variable->scope, text, length - own - 1)
               ? text + length - own
               : NULL;
}

/* A name may have dots of its own. The longest name that fits wins, and then the outermost. */
static int compare_fits(const struct hierarchy *hierarchy, const struct variable *a,
                        const struct variable *b)
{
    return (int)(strlen(b->folded) - strlen(a->folded))
               ?: (int)(hierarchy->scopes[a->scope].depth - hierarchy->scopes[b->scope].depth);
}

static const struct variable *find_variable(struct hierarchy *hierarchy, const char *text,
                                            struct error *error)
{
    const struct variable *found = NULL, *rival = NULL;
    struct range places = ending_in(hierarchy, strncmp(text, "TOP.", 4) == 0 ? text + 4 : text);
    for (size_t i = places.start; i < places.end; i++) {
        const struct variable *next = &hierarchy->variables[hierarchy->by_ending[i]];
        const char *name = name_within(hierarchy, next, text);
        int order = !name ? 1 : found ? compare_fits(hierarchy, next, found) : -1;
        if (order < 0)
            found = next, rival = NULL;
        else if (order == 0 && next->signal != found->signal && next->scope != found->scope)
            rival = rival ?: next;
        else if (order == 0 && strcmp(next->name, name) == 0)
            found = next;
    }
    if (rival)
        error_set(error, "\"%s\" may be %s or %s", text,
                  path_of(hierarchy, found->scope, found->name),
                  path_of(hierarchy, rival->scope, rival->name));
    else if (!found)
        error_set(error, "there is no signal \"%s\"", text);
    return rival ? NULL : found;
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
