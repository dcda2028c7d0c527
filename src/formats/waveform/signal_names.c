#include "formats/waveform/signal_names.h"

#include "base/app/alloc.h"
#include "formats/waveform/names.h"

#include <stdio.h>

/* What says that a signal is an input or an output, before or after its name. */
static const char *const leads[][SIDES] = {{"i_", "o_"}};
static const char *const tails[][SIDES] = {{"_i", "_o"}, {"_in", "_out"}};

bool ends_with(const char *text, int length, const char *end)
{
    return (size_t)length >= strlen(end) &&
           memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

bool split_name(const struct variable *valid, const char *keyword, struct parts *parts)
{
    static const char *const none[SIDES] = {"", ""};
    const char *name = valid->folded;
    int end = (int)strlen(name);
    while (end > 0 && strchr("0123456789[]()_", name[end - 1]))
        end--;
    *parts = (struct parts){valid, 0, 0, end, end, none, none, SIDES};
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (size_t i = 0; i < COUNT_OF(tails); i++)
            if (ends_with(name, end, tails[i][side]))
                *parts = (struct parts){valid, 0,    0,        end - (int)strlen(tails[i][side]),
                                        end,   none, tails[i], side};
        for (size_t i = 0; i < COUNT_OF(leads); i++)
            if (parts->marked_side == SIDES &&
                strncmp(name, leads[i][side], strlen(leads[i][side])) == 0)
                *parts = (struct parts){
                    valid, (int)strlen(leads[i][side]), 0, end, end, leads[i], none, side};
    }
    parts->stem = parts->tail_start - (int)strlen(keyword) - parts->lead;
    return parts->stem >= 0 && ends_with(name, parts->tail_start, keyword);
}

int bare_stem(const struct parts *parts)
{
    static const char *const fillers[] = {"_ap_", "_t", "_", ".", "["};
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (ends_with(parts->valid->folded + parts->lead, parts->stem, fillers[i]))
            return parts->stem - (int)strlen(fillers[i]);
    return parts->stem;
}

const char *name_like(struct speller *work, const struct parts *parts, const char *keyword,
                      enum side side, bool has_tail)
{
    const char *name = parts->valid->folded;
    side = side == SIDES ? INPUTS : side;
    int stem = *keyword ? parts->stem : bare_stem(parts);
    work->name.size = 0;
    bytes_append(&work->name, parts->leads[side], strlen(parts->leads[side]));
    bytes_append(&work->name, name + parts->lead, (size_t)stem);
    bytes_append(&work->name, keyword, strcspn(keyword, "*"));
    if (has_tail)
        bytes_format(&work->name, "%s%s", parts->tails[side], name + parts->index_start);
    else
        bytes_append(&work->name, "", 1);
    require_memory(!work->name.failed);
    return (const char *)work->name.data;
}

const struct variable *sibling(struct speller *work, const struct parts *parts, const char *keyword,
                               enum side side)
{
    return variable_called(work->hierarchy, parts->valid->scope,
                           name_like(work, parts, keyword, side, true));
}

const struct variable *any_sibling(struct speller *work, const struct parts *parts,
                                   const char *keyword)
{
    const struct variable *alike =
        keyword ? sibling(work, parts, keyword, parts->marked_side) : NULL;
    return alike || !keyword || parts->marked_side == SIDES
               ? alike
               : sibling(work, parts, keyword, !parts->marked_side);
}

struct field lane_of(const struct hierarchy *hierarchy, const struct variable *variable,
                     uint32_t lane, uint32_t lanes)
{
    uint32_t width = variable ? width_of(hierarchy, variable) : 0;
    return width && width % lanes == 0
               ? (struct field){variable->signal, lane * (width / lanes), width / lanes}
               : (struct field){NO_SIGNAL, 0, 0};
}

struct field bundled_field(struct speller *work, const struct parts *parts, const char *keyword,
                           uint32_t lane)
{
    static const char *const bundles[] = {"", "bits_", "payload_"};
    const struct variable *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(bundles); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", bundles[i], keyword);
        found = sibling(work, parts, name, parts->marked_side);
    }
    return lane_of(work->hierarchy, found, lane, width_of(work->hierarchy, parts->valid));
}
