#include "base/app/alloc.h"
#include "base/limits.h"
#include "formats/json_tree.h"
#include "formats/loom/events.h"
#include "formats/loom/loom.h"
#include "formats/loom/parts.h"
#include "formats/loom/stat.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    SNIFFED_SIZE = 4096,
};

bool loom_recognises(int fd)
{
    char start[SNIFFED_SIZE + 1] = "";
    if (pread(fd, start, SNIFFED_SIZE, 0) <= 0)
        return false;
    return strncmp(start, BINARY_MAGIC, strlen(BINARY_MAGIC)) == 0 ||
           (json_starts_object(start) &&
            (strstr(start, TRACE_KIND) || strstr(start, "\"event_kind\"")));
}

/* The length of `path` without the first of the endings that it has. */
static int stem_length(const char *path, size_t length, const char *const endings[])
{
    for (; *endings; endings++)
        if (length >= strlen(*endings) &&
            strncasecmp(path + length - strlen(*endings), *endings, strlen(*endings)) == 0)
            return (int)(length - strlen(*endings));
    return (int)length;
}

static char *first_that_exists(const char *path, int length, const char *const endings[])
{
    for (; *endings; endings++) {
        char *candidate = xformat("%.*s%s", length, path, *endings);
        if (access(candidate, F_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

#define ENDINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

char *loom_trace_beside(const char *path)
{
    int length = stem_length(
        path, strlen(path),
        ENDINGS(".stat", ".accel.stat.json", ".simimage.json", ".simimage.bin", ".map.json"));
    return path[length]
               ? first_that_exists(path, length, ENDINGS(".trace", ".sim.trace", ".gem5.trace"))
               : NULL;
}

struct importing {
    struct parts parts;
    struct trace_facts facts;
    struct trace_writer writer;
    uint64_t seen_kinds, start_cycle;
    bool has_tokens;
    struct error *error;
};

/* LOOM gives the events of the whole fabric to node 0, which is also a real one. */
static bool is_of_no_node(const struct importing *work, const struct cycle_event *event)
{
    return event->element == 0 &&
           (is_bracket(event->kind) || (event->kind == CONFIG_WRITE && work->facts.is_binary));
}

static bool has_room(struct importing *work)
{
    return work->parts.design.count.elements <= MOST_TRACE_PARTS ||
           fail(work->error, "it has more than the limit of %d nodes", MOST_TRACE_PARTS);
}

static bool note_module(const struct element *module, void *context)
{
    struct parts *parts = &((struct importing *)context)->parts;
    struct element *element = parts_element(parts, module->id);
    element->kind = module->kind;
    element->ordinal = module->ordinal;
    element->name = parts_text(parts, module->name, strlen(module->name));
    element->component = parts_text(parts, module->component, strlen(module->component));
    element->operation = parts_text(parts, module->operation, strlen(module->operation));
    return has_room(context);
}

static bool note_event(const struct cycle_event *event, void *context)
{
    struct importing *work = context;
    if (!is_of_no_node(work, event))
        parts_element(&work->parts, event->element);
    work->start_cycle = event->kind == INVOCATION_START ? event->cycle : work->start_cycle;
    work->seen_kinds |= 1U << event->kind;
    work->has_tokens |= event->kind == NODE_FIRE && (event->arg0 || event->arg1);
    return has_room(work);
}

static bool copy_event(const struct cycle_event *event, void *context)
{
    struct importing *work = context;
    struct cycle_event own = *event;
    own.element =
        is_of_no_node(work, event)
            ? NO_INDEX
            : (uint32_t)((uintptr_t)idmap_get(&work->parts.elements_by_id, event->element) - 1);
    return trace_list(&work->writer, &own, work->error);
}

static void read_structure(const char *path, int length, struct parts *parts,
                           struct messages *damage)
{
    char *image = first_that_exists(path, length, ENDINGS(".simimage.json", ".simimage.bin"));
    char *map = first_that_exists(path, length, ENDINGS(".map.json"));
    struct error error;
    if (image && !(strcmp(strrchr(image, '.'), ".bin") == 0 ? read_image_binary : read_image_json)(
                     image, parts, &error))
        messages_add(damage, "%s", error.text);
    if (map && !read_map(map, parts, &error))
        messages_add(damage, "%s", error.text);
    const char *name = basename(path);
    parts->design.kernel = parts_text(parts, name, (size_t)(path + length - name));
    parts->design.settings = "";
    free(image);
    free(map);
}

static bool has_seen(const struct importing *work, enum cycle_kind kind)
{
    return work->seen_kinds >> kind & 1;
}

/* Gives the trace's cycles as its statistics state them, or 0. Only weft's own traces and LOOM's
 * binary ones count the cycles of configuration among their events'. */
static uint64_t describe_run(struct importing *work, const char *stat, struct run_start *start,
                             struct run_outcome *outcome, struct messages *damage)
{
    bool is_own = strcmp(work->facts.producer, "weft") == 0;
    uint64_t cycles = 0;
    struct error error;
    outcome->ending = has_seen(work, DEVICE_ERROR)      ? RUN_FAULTED
                      : has_seen(work, INVOCATION_DONE) ? RUN_COMPLETED
                                                        : RUN_UNFINISHED;
    if (stat && !read_stat(stat, start, outcome, &cycles, &work->parts.design.allocations, &error))
        messages_add(damage, "%s", error.text);
    start->first_working_cycle = is_own                  ? start->config_cycles
                                 : work->facts.is_binary ? work->start_cycle
                                                         : 0;
    start->config_cycles = start->config_cycles ?: start->first_working_cycle;
    start->stamp = work->facts.stamp;
    outcome->lacks = LACKS_HANDSHAKES | (work->facts.is_filtered ? LACKS_SOME_EVENTS : 0);
    if (!is_own)
        outcome->lacks |=
            (has_seen(work, NODE_STALL_IN) || has_seen(work, NODE_STALL_OUT) ? 0 : LACKS_STALLS) |
            (work->has_tokens ? 0 : LACKS_TOKENS) |
            (has_seen(work, CONFIG_WRITE) && !work->facts.is_binary ? 0 : LACKS_CONFIG_WRITES);
    return range_size((struct range){total_cycles(start, 0), cycles});
}

/* The first pass finds the nodes, and the second copies the events. */
static bool import(struct importing *work, FILE *stream, const char *path, struct trace_sink sink,
                   struct messages *damage)
{
    enum reading reading = loom_each_row(
        stream, &work->facts, &(struct trace_visitor){note_module, note_event, work}, work->error);
    if (reading == READ_REFUSED || reading == READ_STOPPED)
        return false;
    if (reading == READ_IN_PART)
        messages_add(damage, "%s: %s; the rest is lost", path, work->error->text);
    int whole = stem_length(path, strlen(path), ENDINGS(".trace"));
    int stem = stem_length(path, (size_t)whole, ENDINGS(".sim", ".gem5"));
    read_structure(path, stem, &work->parts, damage);

    struct run_start start = RUN_START(work->facts.producer);
    struct run_outcome outcome = {0};
    char *stat = first_that_exists(path, whole, ENDINGS(".stat"))
                     ?: first_that_exists(path, stem, ENDINGS(".accel.stat.json"));
    uint64_t cycles = describe_run(work, stat, &start, &outcome, damage);
    free(stat);
    start.source = basename(path);
    struct design *design = &work->parts.design;
    if (!design_finish(design, work->error) ||
        !trace_write_design(sink, design, &start.design, work->error) ||
        !trace_begin(&work->writer, sink, design, &start, work->error))
        return false;
    work->writer.statistics.infers_transfers = true;
    if (loom_each_row(stream, &work->facts, &(struct trace_visitor){NULL, copy_event, work},
                      work->error) == READ_STOPPED)
        return false;
    if (cycles > 0 && reading == READ_WHOLE) /* a run may go on with no events */
        work->writer.statistics.cycles = max_u64(cycles + 1, work->writer.statistics.cycles) - 1;
    return trace_end(&work->writer, &outcome, work->error);
}

bool loom_import(const char *path, struct trace_sink sink, struct messages *damage,
                 struct error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fail_errno(error, "%s", path);
    struct importing work = {.error = error};
    bool ok = import(&work, stream, path, sink, damage);
    fclose(stream);
    trace_writer_free(&work.writer);
    parts_free(&work.parts);
    return ok || fail_in(error, "%s", path);
}
