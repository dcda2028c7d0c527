#include "sim/map/mesh.h"

#include "base/app/alloc.h"
#include "base/text/text.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define AT(field) offsetof(struct mesh, field)

// clang-format off
static const struct setting {
    const char *section, *key;
    size_t offset;
    uint32_t least, most, initial;
} settings[] = {
    {"mesh",    "rows",            AT(rows),                           1, LARGEST_MESH,     TO_FIT},
    {"mesh",    "columns",         AT(columns),                        1, LARGEST_MESH,     TO_FIT},
    {"mesh",    "tracks",          AT(tracks),                         1, MOST_TRACKS,      TO_FIT},
    {"fifo",    "depth",           AT(fifo_depth),                     1, DEEPEST_FIFO,     TO_FIT},
    {"stream",  "ports",           AT(ports[STREAM_PORT].count),       1, 4 * LARGEST_MESH, TO_FIT},
    {"stream",  "latency",         AT(ports[STREAM_PORT].latency),     1, LONGEST_LATENCY,  1},
    {"stream",  "jitter",          AT(ports[STREAM_PORT].jitter),      0, LONGEST_LATENCY,  0},
    {"stream",  "outstanding",     AT(ports[STREAM_PORT].outstanding), 1, LONGEST_LATENCY,  16},
    {"memory",  "ports",           AT(ports[MEMORY_PORT].count),       1, 4 * LARGEST_MESH, TO_FIT},
    {"memory",  "latency",         AT(ports[MEMORY_PORT].latency),     1, LONGEST_LATENCY,  10},
    {"memory",  "jitter",          AT(ports[MEMORY_PORT].jitter),      0, LONGEST_LATENCY,  0},
    {"memory",  "outstanding",     AT(ports[MEMORY_PORT].outstanding), 1, LONGEST_LATENCY,  16},
    {"config",  "words_per_cycle", AT(words_per_cycle),                1, 1024,             4},
    {"latency", "default",         AT(default_latency),                1, LONGEST_LATENCY,  TO_FIT},
};
// clang-format on

static uint32_t *field_of(const struct mesh *mesh, const struct setting *setting)
{
    return (uint32_t *)((char *)mesh + setting->offset);
}

struct mesh mesh_default(void)
{
    struct mesh mesh = {.seed = 1};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        *field_of(&mesh, &settings[i]) = settings[i].initial;
    return mesh;
}

static bool is_spelt(const char *given, const char *name)
{
    given += strspn(given, " ");
    for (; *name && *given; name++, given++)
        if (*name == '_' ? !strchr("_- ", *given) : (*given | 0x20) != *name)
            return false;
    return !*name && !given[strspn(given, " ")];
}

static bool has_latency(const struct operation *operation)
{
    return operation->role == ROLE_COMPUTE || operation->role == ROLE_INDEX ||
           operation->role >= ROLE_CARRY;
}

static bool refuse_key(const char *section, const char *key, struct error *error)
{
    char keys[200] = "", *end = keys;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (is_spelt(section, settings[i].section))
            end = stpcpy(stpcpy(end, end == keys ? "" : ", "), settings[i].key);
    if (end == keys)
        return fail(error,
                    "\"%s\" is in %s[%s]; the sections are mesh, fifo, stream, memory, "
                    "config and latency",
                    key, *section ? "the unknown section " : "no ", *section ? section : "section");
    return fail(error, "[%s] has no setting \"%s\"; it has %s%s", section, key, keys,
                is_spelt(section, "latency") ? " and the operations, but for ports and constants"
                                             : "");
}

bool mesh_set(struct mesh *mesh, const char *section, const char *key, const char *value,
              struct error *error)
{
    if (is_spelt(section, "mesh") && is_spelt(key, "seed"))
        return parse_count(value, &mesh->seed) ||
               fail(error, "a seed is a whole number, not \"%s\"", value);
    struct setting found = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (is_spelt(section, settings[i].section) && is_spelt(key, settings[i].key))
            found = settings[i];
    const struct operation *operation = is_spelt(section, "latency") ? operation_find(key) : NULL;
    if (operation && has_latency(operation))
        found = (struct setting){"latency",
                                 operation->name,
                                 AT(latencies) + operation_number(operation) * sizeof(uint32_t),
                                 1,
                                 LONGEST_LATENCY,
                                 TO_FIT};
    if (!found.key)
        return refuse_key(section, key, error);
    uint64_t number = found.initial;
    if (strcasecmp(value, "auto") != 0 &&
        (!parse_count(value, &number) || number < found.least || number > found.most))
        return fail(error, "%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not \"%s\"",
                    found.key, found.least, found.most, value);
    *field_of(mesh, &found) = (uint32_t)number;
    return true;
}

uint32_t mesh_latency_of(const struct mesh *mesh, const struct operation *operation)
{
    return mesh->latencies[operation_number(operation)]
               ?: mesh->default_latency ?: operation->latency ?: 1;
}

void mesh_describe(const struct mesh *mesh, struct bytes *text)
{
    bytes_format(text, "mesh.seed=%" PRIu64, mesh->seed);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (*field_of(mesh, &settings[i]))
            bytes_format(text, " %s.%s=%" PRIu32, settings[i].section, settings[i].key,
                         *field_of(mesh, &settings[i]));
    for (unsigned i = 0; operation_numbered(i); i++)
        if (mesh->latencies[i])
            bytes_format(text, " latency.%s=%" PRIu32, operation_numbered(i)->name,
                         mesh->latencies[i]);
}

bool mesh_read(struct mesh *mesh, const char *words, struct error *error)
{
    char section[32], key[32], value[32];
    for (int size; words[strspn(words, " ")]; words += size) {
        if (sscanf(words, " %31[^.= ].%31[^= ]=%31s%n", section, key, value, &size) != 3)
            return fail(error, "a setting has the form SECTION.KEY=VALUE, unlike \"%s\"", words);
        if (!mesh_set(mesh, section, key, value, error))
            return false;
    }
    return true;
}
