/* Sorts a job's events out by process, and finds what their hashes stand for. */
#include "formats/dftracer/dftracer.h"

#include "base/app/alloc.h"
#include "base/app/progress.h"
#include "base/os/clock.h"
#include "formats/dftracer/job.h"
#include "storage/record/record_id.h"
#include "store/format/hash.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_FUNCTIONS = 1000,
};

struct function {
    enum op_kind kind;
    uint16_t number;
};

struct importer {
    struct foreign_job job;
    struct idmap processes, parents, ranks; /* by host and pid; the last has 1 + each */
    struct idmap names, hashes, functions;
    struct foreign_name **undefined;
    size_t undefined_count;
    struct pool pool;

    /* Of the current file. Early hashes have 16 bits, so its own meanings come first. */
    struct idmap own_hashes, own_processes;
    const struct foreign_name *host;
    uint64_t host_key;
};

bool dftracer_recognises(const char *path)
{
    return fnmatch("*.pfw", path, FNM_CASEFOLD) == 0 ||
           fnmatch("*.pfw.gz", path, FNM_CASEFOLD) == 0;
}

static uint64_t key_of(const char *text)
{
    return checksum_of(text, strlen(text));
}

static struct foreign_name *name_called(struct importer *work, const char *text)
{
    struct foreign_name *name = idmap_get(&work->names, key_of(text));
    if (!name) {
        require_memory(
            idmap_put(&work->names, key_of(text), name = pool_take(&work->pool, sizeof *name)));
        name->text = pool_copy(&work->pool, text, strlen(text));
    }
    return name;
}

/* Files, hosts and other texts each have hashes of their own, told by a letter. */
static uint64_t hash_key(char family, const char *hash)
{
    return key_of(hash) + (uint64_t)family;
}

static void define_hash(struct importer *work, uint64_t key, const char *text)
{
    struct foreign_name *name = name_called(work, text),
                        *former = idmap_get(&work->own_hashes, key);
    work->job.shared_hashes += former && former->text && former->text != name->text;
    if (former && !former->text)
        former->text = name->text;
    require_memory(idmap_put(&work->own_hashes, key, name) && idmap_put(&work->hashes, key, name));
}

/* The field after the one that has the text has its hash. NULL if the event has neither. */
static const struct foreign_name *name_in(struct importer *work, const struct trace_event *event,
                                          enum event_field field, char family)
{
    if (!event->of[field + 1])
        return event->of[field] ? name_called(work, event->of[field]) : NULL;
    uint64_t key = hash_key(family, event->of[field + 1]);
    struct foreign_name *name = idmap_get(&work->own_hashes, key);
    if (!name) {
        name = *APPEND(work->undefined, work->undefined_count) =
            pool_take(&work->pool, sizeof *name);
        name->hash = key;
        require_memory(idmap_put(&work->own_hashes, key, name));
    }
    return name;
}

/* A forked child takes its parent's hashes as known, though it may write to another file. */
static void resolve_hashes(struct importer *work)
{
    for (size_t i = 0; i < work->undefined_count; i++) {
        const struct foreign_name *known = idmap_get(&work->hashes, work->undefined[i]->hash);
        work->undefined[i]->text = work->undefined[i]->text ?: known ? known->text : NULL;
    }
}

static uint64_t process_key(const struct importer *work, uint64_t pid)
{
    return checksum_of((uint64_t[]){work->host_key, pid}, 2 * sizeof pid);
}

static struct foreign_process *process_of(struct importer *work, uint64_t pid, struct range time)
{
    uint64_t key = process_key(work, pid);
    struct foreign_process *process =
        idmap_get(&work->own_processes, key) ?: idmap_get(&work->processes, key);
    if (!process) {
        /* Processes that start at the same moment are numbered in the order of these ids. */
        size_t count = work->job.process_count;
        uint64_t stream = count ? work->job.processes[0]->stream + count : random_id();
        process = *APPEND(work->job.processes, work->job.process_count) =
            pool_take(&work->pool, sizeof *process);
        *process = (struct foreign_process){key, stream, pid, .host = work->host, .rank = -1, time};
    }
    require_memory(idmap_put(&work->processes, key, process) &&
                   idmap_put(&work->own_processes, key, process));
    process->life = (struct range){min_u64(process->life.start, time.start),
                                   max_u64(process->life.end, time.end)};
    return process;
}

static void take_metadata(struct importer *work, const struct trace_event *event, uint64_t pid)
{
    const char *what = event->of[FIELD_NAME], *name = event->of[ARG_NAME],
               *value = event->of[ARG_VALUE];
    int64_t rank;
    if (!name || !value)
        return;
    if (strcmp(what, "FH") == 0 || strcmp(what, "HH") == 0 || strcmp(what, "SH") == 0)
        define_hash(work, hash_key(*what, value), name);
    if (strcmp(what, "PR") == 0 && strcmp(name, "rank") == 0 &&
        event_integer(event, ARG_VALUE, &rank) && rank >= 0 && rank < INT32_MAX)
        require_memory(idmap_put(&work->ranks, process_key(work, pid), (void *)(rank + 1)));
}

static const struct function *function_called(struct importer *work, const char *name)
{
    struct function *function = idmap_get(&work->functions, key_of(name));
    if (function)
        return function;
    require_memory(idmap_put(&work->functions, key_of(name),
                             function = pool_take(&work->pool, sizeof *function)));
    function->kind = kind_of_call(name);
    if (work->job.function_count < MOST_FUNCTIONS) {
        *APPEND(work->job.functions, work->job.function_count) = name_called(work, name)->text;
        function->number = (uint16_t)work->job.function_count;
    }
    return function;
}

/* openat is traced under its folder's name. */
static const struct foreign_name *file_of_call(struct importer *work,
                                               const struct trace_event *event)
{
    const struct foreign_name *outer = name_in(work, event, ARG_FILE, 'F'),
                              *inner = name_in(work, event, ARG_INNER_FILE, 'F');
    work->job.unnamed_calls += !outer && !inner;
    if (!outer || !inner || !outer->text || !inner->text || *inner->text == '/' || outer == inner)
        return inner ?: outer ?: name_called(work, "<unnamed>");
    char *path = xformat("%s/%s", outer->text, inner->text);
    const struct foreign_name *joined = name_called(work, path);
    free(path);
    return joined;
}

static bool take_call(struct importer *work, const struct trace_event *event,
                      struct foreign_process *process, struct op op)
{
    const struct function *function = function_called(work, event->of[FIELD_NAME]);
    int64_t child;
    if (strcmp(event->of[FIELD_NAME], "fork") == 0 && event_integer(event, ARG_RESULT, &child) &&
        child > 0)
        require_memory(idmap_put(&work->parents, process_key(work, (uint64_t)child), process));
    if (function->kind == OP_KIND_COUNT)
        return true;
    const struct foreign_name *file = file_of_call(work, event),
                              *other = name_in(work, event, ARG_OTHER_FILE, 'F');
    op.kind = function->kind;
    op.function = function->number;
    op.file = foreign_process_file_number(process, file);
    describe_call(event, process, &op, &work->job.doubts);
    op.length =
        other && has_two_names(&op) ? foreign_process_file_number(process, other) : op.length;
    return foreign_process_add_call(process, &work->job.out, op, file);
}

/* It is in microseconds, unless it is too large for that. 0 would mean that it is not known. */
static bool read_time(const struct trace_event *event, struct range *time)
{
    int64_t start, duration = 0;
    if (!event_integer(event, FIELD_START, &start) || start < 0 ||
        (event->of[FIELD_DURATION] && !event_integer(event, FIELD_DURATION, &duration)) ||
        duration < 0)
        return false;
    int64_t unit = start < INT64_MAX / 1000 ? 1000 : 1;
    *time = range_at((uint64_t)(start * unit) + 1, (uint64_t)duration * (uint64_t)unit);
    return duration < INT64_MAX / unit - start;
}

static void take_milestone(struct importer *work, const struct trace_event *event,
                           struct foreign_process *process)
{
    int64_t parent;
    process->has_start |= strcmp(event->of[FIELD_NAME], "start") == 0;
    process->has_end |= strcmp(event->of[FIELD_NAME], "end") == 0;
    process->command = name_in(work, event, ARG_COMMAND, 'S') ?: process->command;
    if (event_integer(event, ARG_PARENT, &parent))
        process->parent_pid = (uint64_t)parent;
}

/* Later versions number the kinds of event. */
static bool is_of_kind(const struct trace_event *event, const char *letter_and_number)
{
    const char *kind = event->of[FIELD_KIND] ?: "X";
    return *kind && !kind[1] && strchr(letter_and_number, *kind);
}

static const char *take_event(const struct trace_event *event, void *context)
{
    struct importer *work = context;
    const char *category = event->of[FIELD_CATEGORY] ?: "",
               *host = event->of[ARG_HOST_HASH] ?: event->of[ARG_HOST];
    int64_t pid, thread = 0;
    struct range time;
    if (!event->of[FIELD_NAME] || !event_integer(event, FIELD_PID, &pid))
        return "the event has no name or no pid";
    if (is_of_kind(event, "M4")) {
        take_metadata(work, event, (uint64_t)pid);
        return NULL;
    }
    if (!is_of_kind(event, "X1")) {
        work->job.summaries += !is_of_kind(event, "iI");
        return NULL;
    }
    if (!read_time(event, &time))
        return "its ts or dur is not a whole number of microseconds";
    if (host) {
        work->host = name_in(work, event, ARG_HOST, 'H');
        work->host_key = key_of(host);
    }
    event_integer(event, FIELD_TID, &thread);
    struct foreign_process *process = process_of(work, (uint64_t)pid, time);
    bool is_stdio = strcasecmp(category, "STDIO") == 0;
    if (strcasecmp(category, "dftracer") == 0)
        take_milestone(work, event, process);
    else if (!is_stdio && strcasecmp(category, "POSIX") != 0)
        foreign_process_add_phase(
            process,
            name_called(work, *event->of[FIELD_NAME] ? event->of[FIELD_NAME] : "unnamed")->text,
            (uint32_t)thread, time);
    else if (!take_call(work, event, process,
                        (struct op){time.start, time.end, .thread = (uint32_t)thread,
                                    .api = is_stdio ? API_STDIO : API_POSIX}))
        return "its process has more threads than the limit of 65536";
    return NULL;
}

/* DLIO's benchmark names its files so. Gives -1 for any other. */
static int64_t rank_in_name(struct importer *work, const char *path)
{
    char *rest;
    if (fnmatch("trace-[0-9]*-of-[0-9]*", basename(path), 0) != 0)
        return -1;
    uint64_t rank = strtoull(basename(path) + strlen("trace-"), &rest, 10),
             count = strncmp(rest, "-of-", 4) == 0 ? strtoull(rest + 4, NULL, 10) : 0;
    if (rank >= count || count > INT32_MAX)
        return -1;
    work->job.rank_count = max_u64(work->job.rank_count, count);
    return (int64_t)rank;
}

static void read_file(struct importer *work, const char *path, struct messages *damage)
{
    work->host = NULL;
    work->host_key = 0;
    each_trace_event(path, take_event, work, damage);
    int64_t named_rank = rank_in_name(work, path);
    size_t position = 0;
    for (struct foreign_process *process;
         (process = idmap_next(&work->own_processes, &position));) {
        process->rank = process->rank < 0 ? named_rank : process->rank;
        foreign_process_flush(process, &work->job.out);
    }
    idmap_free(&work->own_hashes);
    idmap_free(&work->own_processes);
}

static void relate_processes(struct importer *work)
{
    for (size_t i = 0; i < work->job.process_count; i++) {
        struct foreign_process *process = work->job.processes[i];
        const struct foreign_process *parent = idmap_get(&work->parents, process->key);
        int64_t rank = (intptr_t)idmap_get(&work->ranks, process->key) - 1;
        process->parent_pid = parent ? parent->pid : process->parent_pid;
        process->rank = rank < 0 ? process->rank : rank;
    }
}

bool dftracer_import(char *const paths[], size_t count, FILE *recording, struct messages *damage,
                     struct error *error)
{
    const char *slash = strrchr(paths[0], '/');
    char *folder = slash ? xstrndup(paths[0], (size_t)(slash - paths[0]) ?: 1) : xstrdup(".");
    struct importer work = {
        .job = {.out.stream = recording, .source = count > 1 ? folder : paths[0]}};
    struct messages flaws = {0};
    for (size_t i = 0; i < count; i++) {
        progress_show("reading traces", i, count);
        read_file(&work, paths[i], &flaws);
    }
    progress_clear();
    resolve_hashes(&work);
    relate_processes(&work);
    bool has_events = work.job.process_count > 0;
    if (has_events)
        messages_add_all(damage, &flaws);
    else if (flaws.count)
        error_set(error, "%s", messages_at(&flaws, 0));
    else
        error_set(error, "%s: this trace has no single events", work.job.source);
    foreign_job_end(&work.job);
    struct idmap *maps[] = {&work.processes, &work.parents, &work.ranks,
                            &work.names,     &work.hashes,  &work.functions};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_free(maps[i]);
    messages_free(&flaws);
    free(work.undefined);
    pool_free(&work.pool);
    free(folder);
    return has_events;
}
