#include "formats/waveform/channel_map.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "formats/ini_file.h"
#include "formats/waveform/lookup.h"
#include "store/format/hash.h"

#include <stdlib.h>

struct map_reading {
    struct channel_map *map;
    struct hierarchy *hierarchy;
    struct idmap named;
};

static char *copy_of(struct map_reading *work, const char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    return pool_copy(&work->hierarchy->pool, text, length);
}

static bool take_option(struct map_reading *work, const char *key, const char *value,
                        struct error *error)
{
    struct waveform_options *options = &work->map->options;
    const struct {
        const char *key, **value;
    } rows[] = {{"clock", &options->clock},
                {"reset", &options->reset},
                {"scope", &options->scope},
                {"depth", &options->depth}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcasecmp(key, rows[i].key) == 0)
            return (*rows[i].value = *rows[i].value ?: copy_of(work, value));
    if (strcasecmp(key, "discover") == 0)
        return parse_flag(value, &work->map->discovers) ||
               fail(error, "discover takes yes or no, not \"%s\"", value);
    return fail(
        error,
        "\"%s\" is not clock, reset, scope, depth or discover, and no [CHANNEL] comes before it",
        key);
}

static bool add_data(struct map_reading *work, const char *list, struct handshake_taps *taps,
                     struct error *error)
{
    struct bytes fields = {0};
    bytes_append(&fields, taps->data, taps->field_count * sizeof(struct field));
    bool is_read = true;
    for (char *rest = copy_of(work, list), *name; is_read && (name = strsep(&rest, ", \t"));) {
        struct field field;
        if (*name && (is_read = find_field(work->hierarchy, name, &field, error)))
            bytes_append(&fields, &field, sizeof field);
    }
    require_memory(!fields.failed);
    taps->main_count = taps->field_count = fields.size / sizeof(struct field);
    taps->data = fields.size ? pool_copy(&work->hierarchy->pool, fields.data, fields.size) : NULL;
    bytes_free(&fields);
    return is_read;
}

static bool take_line(void *context, const char *section, const char *key, const char *value,
                      struct error *error)
{
    struct map_reading *work = context;
    struct channel_map *map = work->map;
    char *name = copy_of(work, section);
    if (!*name)
        return take_option(work, key, value, error);
    if (map->wire_count == 0 || strcmp(map->wires[map->wire_count - 1].name, name) != 0) {
        if (idmap_get(&work->named, checksum_of(name, strlen(name))))
            return fail(error, "there is a channel [%s] already", name);
        require_memory(idmap_put(&work->named, checksum_of(name, strlen(name)), name));
        APPEND(map->wires, map->wire_count)->name = name;
    }
    struct wire *wire = &map->wires[map->wire_count - 1];
    if (strcasecmp(key, "valid") == 0)
        return find_tap(work->hierarchy, value, &wire->taps.valid, error);
    if (strcasecmp(key, "ready") == 0)
        return find_tap(work->hierarchy, value, &wire->taps.ready, error);
    if (strcasecmp(key, "data") == 0)
        return add_data(work, value, &wire->taps, error);
    if (strcasecmp(key, "withdraws") == 0)
        return parse_flag(value, &wire->taps.may_withdraw) ||
               fail(error, "withdraws takes yes or no, not \"%s\"", value);
    if (strcasecmp(key, "from") != 0 && strcasecmp(key, "to") != 0)
        return fail(error, "\"%s\" is not valid, ready, data, from, to or withdraws", key);
    wire->ends[strcasecmp(key, "to") == 0 ? INPUTS : OUTPUTS] =
        strcasecmp(value, "outside") == 0 ? "" : copy_of(work, value);
    return true;
}

bool channel_map_read(struct channel_map *map, struct hierarchy *hierarchy,
                      const struct waveform_options *options, struct error *error)
{
    *map = (struct channel_map){*options, .discovers = true};
    struct map_reading work = {map, .hierarchy = hierarchy};
    bool is_read = !options->map || ini_read_file(options->map, take_line, &work, error);
    idmap_free(&work.named);
    for (size_t i = 0; is_read && i < map->wire_count; i++)
        if (map->wires[i].taps.valid.signal == NO_SIGNAL ||
            map->wires[i].taps.ready.signal == NO_SIGNAL)
            return fail(error, "%s: [%s] needs both valid and ready; one that it lacks is 1",
                        options->map, map->wires[i].name);
    return is_read;
}
