#include "storage/counters/selection.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "storage/counters/module.h"
#include "storage/record/pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

const char *const criterion_names[CRITERIA] = {"include", "exclude", "rank",
                                               "module",  "phase",   "time"};

enum criterion criterion_named(const char *name)
{
    enum criterion criterion = 0;
    while (criterion < CRITERIA && strcmp(name, criterion_names[criterion]) != 0)
        criterion++;
    return criterion;
}

static const char *list_of(const struct selection *selection, enum criterion criterion)
{
    return (const char *)selection->lists[criterion].data ?: "";
}

/* The first of the items between commas for which `test` holds, which the caller frees; or NULL. */
static char *find_item(const char *list, bool (*test)(const char *item, const void *context),
                       const void *context)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        list += strspn(list, " ");
        length = strcspn(list, ",");
        size_t trimmed = length;
        while (trimmed > 0 && list[trimmed - 1] == ' ')
            trimmed--;
        char *item = xstrndup(list, trimmed);
        if (*item && test(item, context))
            return item;
        free(item);
    }
    return NULL;
}

static bool has_item(const char *list, bool (*test)(const char *item, const void *context),
                     const void *context)
{
    char *item = find_item(list, test, context);
    bool is_found = item;
    free(item);
    return is_found;
}

bool parse_time_span(const char *text, struct range *span, struct error *error)
{
    const char *dash = strchr(text, '-');
    char from[64];
    snprintf(from, sizeof from, "%.*s", dash ? (int)(dash - text) : 0, text);
    *span = (struct range){0, UINT64_MAX};
    return (dash && (!*from || parse_duration(from, &span->start)) &&
            (!dash[1] || parse_duration(dash + 1, &span->end)) && span->start < span->end) ||
           fail(error, "--time takes a span such as 1.5-2, 300ms-450ms or 10s-, not \"%s\"", text);
}

static bool is_refused_as_ranks(const char *item, const void *context)
{
    struct selection *selection = (struct selection *)context;
    return *item == '-' || !parse_window(item, APPEND(selection->ranks, selection->rank_count));
}

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool add_ranks(struct selection *selection, const char *value, struct error *error)
{
    if (has_item(value, is_refused_as_ranks, selection))
        return fail(error, "--rank takes ranks such as 0, 4-7 or 0,8-, not \"%s\"", value);
    qsort(selection->ranks, selection->rank_count, sizeof *selection->ranks, by_start);
    return true;
}

bool selection_add(struct selection *selection, enum criterion criterion, const char *value,
                   struct error *error)
{
    struct bytes *list = &selection->lists[criterion];
    bool is_path = BY_PATHS >> criterion & 1;
    if (!value[strspn(value, is_path ? ":" : ", ")])
        return fail(error, "--%s has an empty value", criterion_names[criterion]);
    if (criterion == BY_TIME && list->size)
        return fail(error, "--time takes one span");
    if ((criterion == BY_TIME && !parse_time_span(value, &selection->time, error)) ||
        (criterion == BY_RANK && !add_ranks(selection, value, error)))
        return false;
    if (is_path)
        patterns_add(list, value);
    else
        bytes_format(list, "%s%s", list->size ? "," : "", value);
    bytes_format(&selection->options, "%s--%s %s", selection->criteria ? " " : "",
                 criterion_names[criterion], value);
    require_memory(!list->failed && !selection->options.failed);
    selection->criteria |= 1U << criterion;
    return true;
}

void patterns_add(struct bytes *list, const char *pattern)
{
    bool is_here = pattern[0] == '.' && (pattern[1] == '/' || !pattern[1]);
    char *folder = is_here ? getcwd(NULL, 0) : NULL;
    bytes_format(list, "%s%s%s", list->size ? ":" : "", folder && folder[1] ? folder : "",
                 pattern + (folder != NULL));
    free(folder);
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < CRITERIA; i++)
        bytes_free(&selection->lists[i]);
    bytes_free(&selection->options);
    free(selection->ranks);
    *selection = (struct selection){0};
}

/* A name that is no whole path is taken to stand at the root, where a pattern finds its start. */
static bool any_matches(const char *const names[], const char *patterns)
{
    bool matches = false;
    for (; *names && *patterns && !matches; names++) {
        char *rooted = **names == '/' ? NULL : xformat("/%s", *names);
        matches = path_matches(rooted ?: *names, patterns);
        free(rooted);
    }
    return matches;
}

/* To record only some files, users exclude "*" and include those. That reads the same here. */
bool selection_has_path(const struct selection *selection, const char *const names[])
{
    if (!selects_by(selection, BY_PATHS))
        return true;
    const char *include = list_of(selection, BY_INCLUDE), *exclude = list_of(selection, BY_EXCLUDE);
    return (!*include || any_matches(names, include)) &&
           ((*include && strcmp(exclude, "*") == 0) || !any_matches(names, exclude));
}

bool selection_has_rank(const struct selection *selection, int64_t rank)
{
    if (!selects_by(selection, 1 << BY_RANK))
        return true;
    for (size_t i = 0; rank >= 0 && i < selection->rank_count; i++)
        if ((uint64_t)rank >= selection->ranks[i].start && (uint64_t)rank < selection->ranks[i].end)
            return true;
    return false;
}

uint64_t selection_count_ranks(const struct selection *selection, uint64_t size)
{
    uint64_t count = 0;
    struct range rest = {0, size};
    for (size_t i = 0; i < selection->rank_count; i++) {
        count += range_size(range_overlap(selection->ranks[i], rest));
        rest.start = max_u64(rest.start, selection->ranks[i].end);
    }
    return count;
}

/* MPI-IO is also written MPIIO and mpi_io. */
static bool names_module(const char *item, const void *module)
{
    for (const char *name = ((const struct module *)module)->name;; item++, name++) {
        item += strspn(item, "-_");
        name += strspn(name, "-_");
        if (tolower((unsigned char)*item) != tolower((unsigned char)*name) || !*item)
            return !*item && !*name;
    }
}

bool selection_has_module(const struct selection *selection, const struct module *module)
{
    return !selects_by(selection, 1 << BY_MODULE) ||
           (module && has_item(list_of(selection, BY_MODULE), names_module, module));
}

static bool names_no_module(const char *item, const void *unused)
{
    (void)unused;
    const struct module *module = NULL;
    while ((module = module_after(module)) && !names_module(item, module))
        continue;
    return !module;
}

bool selection_check_modules(const struct selection *selection, struct error *error)
{
    char *unknown = find_item(list_of(selection, BY_MODULE), names_no_module, NULL);
    if (!unknown)
        return true;
    struct bytes known = {0};
    for (const struct module *module = NULL; (module = module_after(module));)
        bytes_format(&known, "%s%s", known.size ? ", " : "", module->name);
    require_memory(!known.failed);
    error_set(error, "there is no module \"%s\"; --module takes %s", unknown, (char *)known.data);
    bytes_free(&known);
    free(unknown);
    return false;
}

static bool names_phase(const char *item, const void *name)
{
    return strcmp(item, name) == 0 || fnmatch(item, name, 0) == 0;
}

/* A name may itself have commas. */
bool selection_has_phase(const struct selection *selection, const char *name)
{
    return !selects_by(selection, 1 << BY_PHASE) ||
           names_phase(list_of(selection, BY_PHASE), name) ||
           has_item(list_of(selection, BY_PHASE), names_phase, name);
}

struct range selection_time(const struct selection *selection)
{
    return selects_by(selection, 1 << BY_TIME) ? selection->time : (struct range){0, UINT64_MAX};
}
