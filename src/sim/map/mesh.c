#include "sim/map/mesh.h"

#include "base/text/text.h"
#include "sim/kernel/kernel.h"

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
    {"mesh",    "feedback",        AT(has_feedback),                   0, 1,                1},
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

void mesh_free(struct mesh *mesh)
{
    bytes_free(&mesh->named);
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
                : is_spelt(section, "fifo")  ? " and each FIFO's name, such as sum.in0, or number"
                                             : "");
}

static bool read_number(const struct setting *setting, const char *value, uint32_t *field,
                        struct error *error)
{
    uint64_t number = setting->initial;
    if (strcasecmp(value, "auto") != 0 &&
        (!parse_count(value, &number) || number < setting->least || number > setting->most))
        return fail(error, "%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not \"%s\"",
                    setting->key, setting->least, setting->most, value);
    *field = (uint32_t)number;
    return true;
}

static bool may_name_fifo(const char *key)
{
    uint64_t number;
    const char *ending = strrchr(key, '.');
    return parse_count(ending && strncasecmp(ending, ".in", 3) == 0 ? ending + 3 : key, &number);
}

static bool set_named(struct mesh *mesh, bool is_latency, const char *key, const char *value,
                      struct error *error)
{
    struct named_setting named = {.is_latency = is_latency};
    struct setting range = {
        .key = key, .least = 1, .most = is_latency ? LONGEST_LATENCY : DEEPEST_FIFO};
    if (!read_number(&range, value, &named.value, error))
        return false;
    snprintf(named.name, sizeof named.name, "%s", key);
    size_t at = 0;
    while (at < named_count(mesh) &&
           (named_at(mesh, at)->is_latency != is_latency ||
            (is_latency ? strcasecmp : strcmp)(named_at(mesh, at)->name, key) != 0))
        at++;
    if (at == MAX_EDGES)
        return fail(error, "more FIFOs and operations are named than the limit of %d", MAX_EDGES);
    if (at == named_count(mesh) && !bytes_extend(&mesh->named, sizeof named))
        return fail(error, "out of memory");
    *named_at(mesh, at) = named;
    return true;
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
    if (found.key)
        return read_number(&found, value, field_of(mesh, &found), error);
    bool is_latency = is_spelt(section, "latency") && !operation;
    if (!strpbrk(key, " =") && strlen(key) < sizeof named_at(mesh, 0)->name &&
        (is_latency || (is_spelt(section, "fifo") && may_name_fifo(key))))
        return set_named(mesh, is_latency, key, value, error);
    return refuse_key(section, key, error);
}

uint32_t mesh_named_latency(const struct mesh *mesh, const char *opcode)
{
    for (size_t i = 0; i < named_count(mesh); i++)
        if (named_at(mesh, i)->is_latency && strcasecmp(named_at(mesh, i)->name, opcode) == 0)
            return named_at(mesh, i)->value;
    return 0;
}

uint32_t mesh_latency_of(const struct mesh *mesh, const struct node *node)
{
    return mesh_named_latency(mesh, node->opcode)
               ?: mesh->latencies[operation_number(node->operation)]
                      ?: mesh->default_latency ?: node->operation->latency ?: 1;
}

bool mesh_check_latencies(const struct mesh *mesh, const struct kernel *kernel, struct error *error)
{
    for (size_t i = 0; i < named_count(mesh); i++) {
        const struct named_setting *named = named_at(mesh, i);
        bool is_known = !named->is_latency;
        for (unsigned k = 0; kernel && !is_known && k < kernel->node_count; k++)
            is_known = has_latency(kernel->nodes[k].operation) &&
                       strcasecmp(kernel->nodes[k].opcode, named->name) == 0;
        if (!is_known)
            return refuse_key("latency", named->name, error);
    }
    return true;
}

void mesh_describe(const struct mesh *mesh, struct bytes *text)
{
    bytes_format(text, "mesh.seed=%" PRIu64, mesh->seed);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (*field_of(mesh, &settings[i]) || settings[i].initial)
            bytes_format(text, " %s.%s=%" PRIu32, settings[i].section, settings[i].key,
                         *field_of(mesh, &settings[i]));
    for (unsigned i = 0; operation_numbered(i); i++)
        if (mesh->latencies[i])
            bytes_format(text, " latency.%s=%" PRIu32, operation_numbered(i)->name,
                         mesh->latencies[i]);
    for (size_t i = 0; i < named_count(mesh); i++)
        if (named_at(mesh, i)->value)
            bytes_format(text, " %s.%s=%" PRIu32,
                         named_at(mesh, i)->is_latency ? "latency" : "fifo",
                         named_at(mesh, i)->name, named_at(mesh, i)->value);
}

bool mesh_read(struct mesh *mesh, const char *words, struct error *error)
{
    char section[32], key[80], value[32];
    for (int size; words[strspn(words, " ")]; words += size) {
        if (sscanf(words, " %31[^.= ].%79[^= ]=%31s%n", section, key, value, &size) != 3)
            return fail(error, "a setting has the form SECTION.KEY=VALUE, unlike \"%s\"", words);
        if (!mesh_set(mesh, section, key, value, error))
            return false;
    }
    return true;
}
