#include "fabric/trace/filter.h"

#include "base/text/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

struct item {
    char text[256];
};

/* Takes the text up to the next `separator`, without the spaces around it. NULL follows the last.
 */
static struct item next_item(const char **list, char separator)
{
    const char *start = *list + strspn(*list, " "), *end = strchrnul(start, separator);
    *list = *end ? end + 1 : NULL;
    while (end > start && end[-1] == ' ')
        end--;
    struct item item;
    snprintf(item.text, sizeof item.text, "%.*s", (int)(end - start), start);
    return item;
}

bool filter_read_window(struct filter *filter, const char *text, struct error *error)
{
    const char *rest = text;
    struct item first = next_item(&rest, '-'), last = rest ? next_item(&rest, '-') : first;
    return (!rest && (*first.text || *last.text) &&
            (!*first.text || parse_count(first.text, &filter->first)) &&
            (!*last.text || parse_count(last.text, &filter->last)) &&
            filter->first <= filter->last) ||
           fail(error, "a window is FIRST-LAST in cycles, such as 100-200, not \"%s\"", text);
}

bool filter_read_sample(struct filter *filter, const char *text, struct error *error)
{
    const char *rest = text;
    struct item first = next_item(&rest, '/');
    return (parse_count(rest ? first.text : "1", &filter->sample) &&
            parse_count(rest ? rest : first.text, &filter->period) && filter->sample > 0 &&
            filter->sample <= filter->period) ||
           fail(error, "a sample is N for every Nth cycle, or K/N for K of every N, not \"%s\"",
                text);
}

/* "node_stall_in" may be given as "stall_in", and both stalls as "stall". */
static uint64_t kinds_named(const char *name)
{
    uint64_t kinds = 0;
    size_t length = strlen(name);
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++) {
        const char *whole = cycle_kind_names[kind];
        for (const char *word = whole; word; word = word == whole ? strchr(whole, '_') + 1 : NULL)
            if (length && strncasecmp(word, name, length) == 0 && strchr("_", word[length]))
                kinds |= 1U << kind;
    }
    return kinds;
}

bool filter_read_kinds(struct filter *filter, const char *text, struct error *error)
{
    filter->kinds = 0;
    while (text) {
        struct item name = next_item(&text, ',');
        if (!kinds_named(name.text))
            return fail(error,
                        "there is no kind of event \"%s\"; try fire, stall, stall_in, stall_out, "
                        "route, config, start, done or error",
                        name.text);
        filter->kinds |= kinds_named(name.text);
    }
    return true;
}

/* A name wins over an id, since a kernel's nodes may be named by numbers. */
static bool fits(const char *pattern, const struct element *element, bool by_id)
{
    uint64_t id;
    return by_id ? parse_count(pattern, &id) && id == element->id
                 : strcmp(pattern, element->name) == 0 || fnmatch(pattern, element->name, 0) == 0;
}

bool filter_choose_elements(const struct filter *filter, const struct design *design,
                            bool is_kept[], struct error *error)
{
    bool do_all_fit = true;
    for (uint32_t e = 0; e < design->count.elements; e++)
        is_kept[e] = !*filter->nodes;
    for (const char *rest = *filter->nodes ? filter->nodes : NULL; rest;) {
        struct item pattern = next_item(&rest, ',');
        bool has_fitted = false;
        for (int by_id = 0; by_id < 2 && !has_fitted; by_id++)
            for (uint32_t e = 0; e < design->count.elements; e++)
                if (fits(pattern.text, &design->elements[e], by_id))
                    is_kept[e] = has_fitted = true;
        if (!has_fitted)
            do_all_fit = fail(error, "no node is named or numbered \"%s\"", pattern.text);
    }
    return do_all_fit;
}

bool filter_keeps_channel(const struct filter *filter, const struct design *design,
                          const bool is_kept[], uint32_t channel)
{
    const uint32_t ends[] = {design->channels[channel].from, design->channels[channel].to};
    bool is_needed = !*filter->nodes;
    for (size_t i = 0; i < 2; i++)
        is_needed |=
            ends[i] != NO_INDEX && is_kept[ends[i]] && !design->elements[ends[i]].has_own_states;
    return is_needed && filter->kinds & (1 << NODE_FIRE | 1 << NODE_STALL_IN | 1 << NODE_STALL_OUT |
                                         1 << ROUTE_USE);
}

bool filter_keeps_all(const struct filter *filter)
{
    return filter->first == 0 && filter->last == UINT64_MAX && filter->sample == filter->period &&
           filter->kinds == NO_FILTER.kinds && !*filter->nodes;
}

void filter_describe(const struct filter *filter, struct bytes *text)
{
    size_t start = text->size;
    if (filter->last < UINT64_MAX)
        bytes_format(text, "cycles %" PRIu64 " to %" PRIu64 "; ", filter->first, filter->last);
    else if (filter->first > 0)
        bytes_format(text, "cycles from %" PRIu64 " on; ", filter->first);
    if (filter->sample < filter->period)
        bytes_format(text, "%" PRIu64 " of every %" PRIu64 " cycles; ", filter->sample,
                     filter->period);
    if (*filter->nodes)
        bytes_format(text, "nodes %s; ", filter->nodes);
    for (size_t kind = 0; filter->kinds != NO_FILTER.kinds && kind < CYCLE_KINDS; kind++)
        if (filter_keeps_kind(filter, kind))
            bytes_format(text, "%s, ", cycle_kind_names[kind]);
    text->size -= text->size > start ? 2 : 0;
    bytes_format(text, "%s", "");
}
