#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/os/clock.h"
#include "formats/darshan/darshan.h"
#include "formats/darshan/dxt.h"
#include "formats/darshan/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static char *copy_of(struct io_job *job, const void *text, size_t most)
{
    return pool_copy(&job->pool, text, strnlen(text, most));
}

static void read_metadata(struct io_job *job, char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *key = strsep(&line, "=");
        if (line)
            *APPEND(job->metadata, job->metadata_count) = (struct metadata){key, line};
        if (line && strcmp(key, GAP_KEY) == 0)
            messages_add(&job->gaps, "%s: %s", job->source, line);
    }
}

/* The command, and then a line of "TYPE\tPATH" for each mount. */
static void read_command_and_mounts(struct io_job *job, char *text)
{
    job->command = strsep(&text, "\n");
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *type = strsep(&line, "\t");
        if (line && *line)
            io_job_add_mount(job, line, type);
    }
}

static uint64_t date_of(uint64_t seconds, uint64_t nanoseconds)
{
    return seconds < INT64_MAX / NS_PER_SECOND
               ? seconds * NS_PER_SECOND + nanoseconds % NS_PER_SECOND
               : 0;
}

static void parse_facts(struct io_job *job, const struct log *log, const uint8_t *bytes,
                        size_t size)
{
    uint64_t user, start, start_ns = 0, end, end_ns = 0, ranks, id;
    uint64_t *const fields[] = {&user, &start, &start_ns, &end, &end_ns, &ranks, &id};
    const uint8_t *at = bytes;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!log->format->has_nanoseconds && (fields[i] == &start_ns || fields[i] == &end_ns))
            continue;
        *fields[i] = log_word(log, at);
        at += WORD;
    }
    job->user = (int64_t)user;
    job->id = (int64_t)id;
    job->rank_count = ranks <= INT32_MAX ? (int64_t)ranks : 0;
    job->is_parallel = job->rank_count > 1;
    /* Whole seconds count from the start of the first to the end of the last. */
    job->start_date = date_of(start, start_ns);
    job->end_date = max_u64(date_of(end, log->format->has_nanoseconds ? end_ns : NS_PER_SECOND - 1),
                            job->start_date);
    job->run_time = ((double)end + (double)end_ns / NS_PER_SECOND) -
                    ((double)start + (double)start_ns / NS_PER_SECOND) +
                    !log->format->has_nanoseconds;
    if (ranks > INT32_MAX)
        messages_add(log->damage, "%s: the job claims %" PRId64 " processes", log->path,
                     (int64_t)ranks);
    read_metadata(job, copy_of(job, at, LOG_METADATA_SIZE));
    at += LOG_METADATA_SIZE;
    read_command_and_mounts(job, copy_of(job, at, (size_t)(bytes + size - at)));
}

static void read_facts(struct io_job *job, const struct log *log)
{
    struct region region;
    region_open(&region, log, log->job, "job");
    size_t size = region_next_run(&region) ? min_u64(region.left, LOG_JOB_SIZE) : 0;
    const uint8_t *bytes = size >= (log->format->has_nanoseconds ? 7 : 5) * WORD + LOG_METADATA_SIZE
                               ? region_take(&region, size)
                               : NULL;
    if (bytes)
        parse_facts(job, log, bytes, size);
    else
        messages_add(log->damage, "%s: the job's command, times and mounts are lost", log->path);
    region_close(&region);
}

static bool read_name(struct io_job *job, struct region *region)
{
    const struct log *log = region->log;
    size_t size = min_u64(region->left, LONGEST_LOGGED_NAME),
           start = log->format->has_name_lengths ? WORD + 4 : WORD;
    const uint8_t *bytes =
        size > start - log->format->has_name_lengths ? region_peek(region, size) : NULL;
    if (!bytes)
        return false;
    const char *name = (const char *)bytes + start;
    size_t length = log->format->has_name_lengths ? log_half_word(log, bytes + WORD)
                                                  : strnlen(name, size - start);
    size_t used = start + length + !log->format->has_name_lengths;
    if (used > size && size < region->left)
        messages_add(log->damage, "%s: a name is longer than the limit of %d bytes", log->path,
                     LONGEST_LOGGED_NAME);
    if (used > size)
        return false;
    io_job_file_with(job, log_word(log, bytes), name, length);
    return region_take(region, used);
}

static void read_names(struct io_job *job, const struct log *log)
{
    struct region region;
    region_open(&region, log, log->names, "name");
    while (region_next_run(&region)) {
        while (read_name(job, &region))
            continue;
        region_abandon(&region, region.left);
    }
    region_close(&region);
}

static void keep_foreign_module(struct io_job *job, struct region *region, unsigned id)
{
    const struct log *log = region->log;
    messages_add(&job->gaps, "%s: weft cannot read the module %s in version %u, and skips it",
                 log->path, region->name, log->versions[id]);
    if (region->is_damaged || !region_next_run(region))
        return;
    struct foreign_module *module = APPEND(job->foreign_modules, job->foreign_module_count);
    *module = (struct foreign_module){id, log->versions[id], copy_of(job, region->name, 16),
                                      .is_big_endian = log->is_big_endian};
    for (size_t size;
         (size = min_u64(region->left, REGION_LONGEST_TAKE)) && region_peek(region, size);)
        bytes_append(&module->content, region_take(region, size), size);
    require_memory(!module->content.failed);
}

static void read_module(struct io_job *job, const struct log *log, unsigned id)
{
    char scratch[16];
    const char *name = log_module_name(id, scratch);
    if (log->incomplete >> id & 1)
        messages_add(
            &job->gaps,
            "%s: the %s data is incomplete: not all of it could be kept when it was recorded",
            log->path, name);
    const struct dxt_module *trace = dxt_module_in(log, id);
    job->has_log_trace |= trace && !range_is_empty(log->modules[id]);
    job->has_thread_ids |= trace && log->versions[id] >= trace->first_with_threads;
    if (range_is_empty(log->modules[id]) || trace ||
        !selection_has_module(job->selection, module_with_id(id)))
        return;
    struct region region;
    region_open(&region, log, log->modules[id], name);
    const struct layout *layout = layout_for(id, log->versions[id]);
    if (layout)
        layout_read_records(layout, &region, job);
    else
        keep_foreign_module(job, &region, id);
    region_close(&region);
}

static void report_cut(const struct log *log)
{
    struct bytes lost = {0};
    for (unsigned i = 0; i < 2 + LOG_MODULES; i++) {
        char scratch[16];
        struct range region = i == 0 ? log->job : i == 1 ? log->names : log->modules[i - 2];
        if (!range_is_empty(region) && region.end > log->size)
            bytes_format(&lost, "%s%s%s", lost.size ? ", " : "",
                         region.start < log->size ? "the rest of " : "",
                         i == 0   ? "the job"
                         : i == 1 ? "the names"
                                  : log_module_name(i - 2, scratch));
    }
    if (lost.size)
        messages_add(log->damage, "%s: the log is cut short at byte %" PRIu64 ", and lacks %s",
                     log->path, log->size, (char *)lost.data);
    bytes_free(&lost);
}

static void close_log(struct io_job *job)
{
    close(((struct log *)job->input)->fd);
}

bool darshan_read(struct io_job *job, int fd, const char *path, const struct selection *selection,
                  struct messages *damage, struct error *error)
{
    *job = (struct io_job){.command = "",
                           .damage = damage,
                           .selection = selection,
                           .each_transfer = dxt_each_transfer,
                           .close = close_log};
    struct log *log = job->input = pool_take(&job->pool, sizeof *log);
    job->source = copy_of(job, path, strlen(path));
    *log = (struct log){fd, job->source, .damage = damage};
    if (!log_read_header(log, error))
        return fail_in(error, "%s", path);
    job->log_version = log->format->version;
    job->incomplete = log->incomplete;
    report_cut(log);
    read_facts(job, log);
    read_names(job, log);
    for (unsigned id = 0; id < LOG_MODULES; id++)
        read_module(job, log, id);
    if (strcmp(job->log_version, "3.20") == 0)
        messages_add(&job->gaps, "%s: Darshan 3.2.0 could corrupt the counters of common accesses",
                     path);
    return true;
}
