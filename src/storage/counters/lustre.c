#include "storage/counters/lustre.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <inttypes.h>
#include <stdio.h>

static const union counter_value *targets_in(const union counter_value layout[])
{
    return layout + LUSTRE_COMPONENTS + layout[LUSTRE_COMPONENT_COUNT].integer * COMPONENT_WORDS;
}

static const char *pattern_text(uint64_t pattern)
{
    static const char *const names[] = {
        [0] = "raid0", [2] = "mdt", [4] = "raid0,overstriped", [8] = "foreign"};
    return pattern < COUNT_OF(names) && names[pattern] ? names[pattern] : "N/A";
}

static const char *flags_text(int64_t flags, char scratch[128])
{
    static const char *const names[] = {"stale",    "prefrd",  "prefwr",    "offline",
                                        "init",     "nosync",  "extension", "parity",
                                        "compress", "partial", "nocompr",   "neg"};
    char *end = scratch;
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (flags >> bit & 1)
            end = stpcpy(stpcpy(end, end == scratch ? "" : ","), names[bit]);
    return flags == -1 ? "N/A" : end == scratch ? "0" : scratch;
}

void lustre_each_counter(const struct record *record, counter_taker *take, void *context)
{
    static const char *const names[] = {"STRIPE_SIZE", "STRIPE_COUNT", "STRIPE_PATTERN",
                                        "FLAGS",       "EXT_START",    "EXT_END",
                                        "MIRROR_ID",   "POOL_NAME"};
    const union counter_value *layout = record->values, *target = targets_in(layout);
    take(&(struct counter_row){"LUSTRE_NUM_COMPONENTS", SHOWN_INTEGER,
                               layout[LUSTRE_COMPONENT_COUNT], NULL},
         context);
    take(&(struct counter_row){"LUSTRE_NUM_STRIPES", SHOWN_INTEGER, layout[LUSTRE_TARGET_COUNT],
                               NULL},
         context);
    for (int64_t i = 0; i < layout[LUSTRE_COMPONENT_COUNT].integer; i++) {
        const union counter_value *component = layout + LUSTRE_COMPONENTS + i * COMPONENT_WORDS;
        char name[LONGEST_COUNTER_NAME], flags[128], pool[2 * sizeof *component + 1] = "";
        memcpy(pool, &component[COMPONENT_POOL], sizeof pool - 1);
        const char *texts[COUNT_OF(names)] = {
            [COMPONENT_PATTERN] = pattern_text(component[COMPONENT_PATTERN].id),
            [COMPONENT_FLAGS] = flags_text(component[COMPONENT_FLAGS].integer, flags),
            [COMPONENT_POOL] = *pool ? pool : "N/A"};
        for (size_t k = 0; k < COUNT_OF(names); k++) {
            snprintf(name, sizeof name, "LUSTRE_COMP%" PRId64 "_%s", i + 1, names[k]);
            take(&(struct counter_row){name, texts[k] ? SHOWN_TEXT : SHOWN_INTEGER, component[k],
                                       texts[k]},
                 context);
        }
        snprintf(name, sizeof name, "LUSTRE_COMP%" PRId64 "_OST_ID_", i + 1);
        each_numbered_counter(name, target, component[COMPONENT_STRIPE_COUNT].id, take, context);
        target += component[COMPONENT_STRIPE_COUNT].id;
    }
}

uint64_t lustre_stripes_at(const union counter_value layout[], uint64_t offset)
{
    for (int64_t i = 0; i < layout[LUSTRE_COMPONENT_COUNT].integer; i++) {
        const union counter_value *component = layout + LUSTRE_COMPONENTS + i * COMPONENT_WORDS;
        if (offset >= component[COMPONENT_START].id && offset < component[COMPONENT_END].id)
            return component[COMPONENT_STRIPE_COUNT].id;
    }
    return 0;
}

int64_t lustre_only_target(const union counter_value layout[])
{
    return layout[LUSTRE_TARGET_COUNT].integer == 1 ? targets_in(layout)->integer : -1;
}

void lustre_each_target(const union counter_value layout[], int64_t offset, int64_t length,
                        void (*take)(int64_t target, void *context), void *context)
{
    const union counter_value *targets = targets_in(layout);
    for (int64_t i = 0; offset >= 0 && length > 0 && i < layout[LUSTRE_COMPONENT_COUNT].integer;
         i++) {
        const union counter_value *component = layout + LUSTRE_COMPONENTS + i * COMPONENT_WORDS;
        uint64_t start = component[COMPONENT_START].id, size = component[COMPONENT_STRIPE_SIZE].id,
                 count = component[COMPONENT_STRIPE_COUNT].id;
        struct range part = range_overlap(range_at((uint64_t)offset, (uint64_t)length),
                                          (struct range){start, component[COMPONENT_END].id});
        if (size > 0 && !range_is_empty(part)) {
            uint64_t first = (part.start - start) / size, last = (part.end - 1 - start) / size;
            for (uint64_t stripe = first; stripe <= last && stripe - first < count; stripe++)
                take(targets[stripe % count].integer, context);
        }
        targets += count;
    }
}
