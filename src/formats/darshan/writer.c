/* The header comes first and says where the regions are, so those wait in a temporary file each. */
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/os/clock.h"
#include "formats/darshan/darshan.h"
#include "formats/darshan/dxt.h"
#include "formats/darshan/layout.h"
#include "storage/counters/heat_map.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    STEP = 256 << 10,
    /* Damage costs a whole stream, so a region has several. */
    STREAM_SIZE = 4 << 20,
    LONGEST_NAME = 4095, /* that Darshan's tools take */
    LONGEST_GAP = 300,
};

struct region_writer {
    FILE *file;
    unsigned version;
    z_stream zlib;
    struct bytes waiting;
};

struct writing {
    struct io_job *job;
    const struct log_options *options;
    struct messages *losses;
    struct region_writer facts, names, modules[LOG_MODULES],
        *trace; /* NULL while one is left out */
    struct idmap named_files, used_mounts;
    uint32_t disabled_modules;
    bool has_thread_ids, has_failed;
    struct error *error;
};

static void compress_waiting(struct writing *work, struct region_writer *region, bool ends_stream)
{
    require_memory(!region->waiting.failed);
    if (!region->file && region->waiting.size > 0 && !work->has_failed) {
        /* The times in a trace are noise, on which a higher level only wastes time. */
        int level =
            region == &work->modules[MODULE_DXT_POSIX] || region == &work->modules[MODULE_DXT_MPIIO]
                ? Z_BEST_SPEED
                : Z_DEFAULT_COMPRESSION;
        int fd = file_temporary(work->error);
        work->has_failed = fd < 0;
        require_memory(fd < 0 || ((region->file = fdopen(fd, "w+b")) &&
                                  deflateInit(&region->zlib, level) == Z_OK));
    }
    z_stream *zlib = &region->zlib;
    zlib->next_in = region->waiting.data;
    zlib->avail_in = (unsigned)region->waiting.size;
    region->waiting.size = 0;
    if (!region->file || zlib->avail_in + zlib->total_in == 0)
        return;
    do {
        uint8_t out[64 << 10];
        zlib->next_out = out;
        zlib->avail_out = sizeof out;
        deflate(zlib, ends_stream ? Z_FINISH : Z_NO_FLUSH);
        fwrite(out, 1, sizeof out - zlib->avail_out, region->file);
    } while (zlib->avail_out == 0);
    if (ends_stream)
        deflateReset(zlib);
}

/* A stream may end only between records. */
static void go_on(struct writing *work, struct region_writer *region, bool is_between_records)
{
    bool ends_stream = is_between_records && region->zlib.total_in >= STREAM_SIZE;
    if (ends_stream || region->waiting.size >= STEP)
        compress_waiting(work, region, ends_stream);
}

static void write_name(struct writing *work, const struct job_file *file)
{
    if (!file || !file->name || idmap_get(&work->named_files, file->id))
        return;
    const struct mount *mount = io_job_mount_of(work->job, file->name);
    require_memory(idmap_put(&work->named_files, file->id, (void *)file) &&
                   idmap_put(&work->used_mounts, (uintptr_t)mount, (void *)mount));
    size_t length = strnlen(file->name, LONGEST_NAME);
    if (file->name[length])
        messages_add(work->losses, "the ends of names longer than %d bytes", LONGEST_NAME);
    bytes_append_uint(&work->names.waiting, file->id, WORD);
    bytes_append(&work->names.waiting, file->name, length);
    bytes_append(&work->names.waiting, "", 1);
    go_on(work, &work->names, true);
}

static bool is_wanted(const struct writing *work, unsigned module, const char *name)
{
    const struct darshan_setup *setup = work->options->setup;
    return !setup ||
           !((work->disabled_modules | darshan_modules_without(setup, name, 0)) >> module & 1);
}

static void write_record(const struct record *record, void *context)
{
    struct writing *work = context;
    const char *name = record->file->name ?: "";
    const struct module *subject = record->module->id == MODULE_HEATMAP
                                       ? heat_map_module(name, strlen(name)) ?: record->module
                                       : record->module;
    if (subject->id >= DARSHAN_MODULES) {
        messages_add(work->losses, "the counters of %s, for which Darshan has no module",
                     subject->name);
        return;
    }
    if (work->disabled_modules >> subject->id & 1 || !is_wanted(work, record->module->id, name))
        return;
    struct region_writer *region = &work->modules[record->module->id];
    region->version = layout_newest_version(record->module->id);
    layout_append_record(record, &region->waiting);
    go_on(work, region, true);
    write_name(work, record->file);
}

static void begin_group(const struct transfer_group *group, void *context)
{
    struct writing *work = context;
    const struct dxt_module *module = dxt_modules;
    while (module < dxt_modules + DXT_MODULES && module->traced != group->module->id)
        module++;
    work->trace = module < dxt_modules + DXT_MODULES ? &work->modules[module->id] : NULL;
    if (!work->trace) {
        messages_add(work->losses, "the trace of %s", group->module->name);
        return;
    }
    /* Darshan traces only what it counts. */
    if (!is_wanted(work, module->id, group->file->name ?: "") ||
        !is_wanted(work, module->traced, group->file->name ?: "")) {
        work->trace = NULL;
        return;
    }
    work->trace->version = module->first_with_threads - !work->has_thread_ids;
    go_on(work, work->trace, true);
    char host[LOG_HOST_SIZE] = "";
    snprintf(host, sizeof host, "%.63s",
             work->options->aliases ? alias_of_host(work->options->aliases, group->host).text
                                    : group->host);
    struct bytes *out = &work->trace->waiting;
    bytes_append(out, (const uint64_t[]){group->file->id, (uint64_t)group->rank, 0}, 3 * WORD);
    bytes_append(out, host, sizeof host);
    bytes_append(out, (const uint64_t[]){group->counts[OP_WRITE], group->counts[OP_READ]},
                 2 * WORD);
    write_name(work, group->file);
}

static void write_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                          void *context)
{
    (void)kind;
    (void)index;
    struct writing *work = context;
    if (!work->trace)
        return;
    const union counter_value words[] = {{segment->offset},
                                         {segment->length},
                                         {.real = segment->start},
                                         {.real = segment->end},
                                         {.id = segment->thread}};
    bytes_append(&work->trace->waiting, words, (4 + (size_t)work->has_thread_ids) * WORD);
    go_on(work, work->trace, false);
}

static void write_foreign_module(struct writing *work, const struct foreign_module *module)
{
    struct region_writer *region = &work->modules[module->id];
    if (module->is_big_endian) {
        messages_add(work->losses,
                     "the module %s, which weft cannot read and so cannot turn to this byte order",
                     module->name);
        return;
    }
    region->version = module->version;
    for (size_t done = 0; done < module->content.size; done += STEP) {
        bytes_append(&region->waiting, module->content.data + done,
                     min_u64(STEP, module->content.size - done));
        go_on(work, region, false);
    }
}

/* A whole line, or nothing. */
static bool append_line(struct bytes *text, size_t limit, const char *before, const char *first,
                        char between, const char *second, const char *after)
{
    size_t start = text->size;
    bytes_format(text, "%s%s%c%s%s", before, first, between, second, after);
    bool fits = text->size < limit;
    text->size = fits ? text->size : start;
    return fits;
}

static void append_metadata(struct writing *work, struct bytes *out)
{
    const struct io_job *job = work->job;
    size_t limit = out->size + LOG_METADATA_SIZE;
    bool fits = job->metadata_count > 0 || job->log_version ||
                append_line(out, limit, "", "lib_ver", '=', "weft-" WEFT_VERSION, "\n");
    for (size_t i = 0; i < job->metadata_count; i++)
        fits =
            append_line(out, limit, "", job->metadata[i].key, '=', job->metadata[i].value, "\n") &&
            fits;
    /* A log's own gaps are found in it again. */
    for (size_t i = 0; !job->log_version && i < messages_shown(&job->gaps); i++) {
        char gap[LONGEST_GAP];
        snprintf(gap, sizeof gap, "%.*s", (int)strcspn(messages_at(&job->gaps, i), "\n"),
                 messages_at(&job->gaps, i));
        fits = append_line(out, limit, "", GAP_KEY, '=', gap, "\n") && fits;
    }
    if (!fits)
        messages_add(work->losses, "metadata and gaps beyond %d bytes", LOG_METADATA_SIZE);
    while (out->size < limit && !out->failed)
        bytes_append(out, "", 1);
}

/* Darshan's tools need at least one mount, and take no space in one. */
static void append_mounts(struct writing *work, struct bytes *mounts, size_t limit)
{
    const struct io_job *job = work->job;
    for (int is_used = 1; is_used >= 0; is_used--) {
        for (const struct mount *mount = job->mounts; mount < job->mounts + job->mount_count;
             mount++) {
            /* Those that files lie on go first, where room may run out. */
            bool goes_first = idmap_get(&work->used_mounts, (uintptr_t)mount) ||
                              (job->log_version && !work->options->aliases);
            if (goes_first == is_used &&
                (strpbrk(mount->path, " \t\n") ||
                 !append_line(mounts, limit, "\n", mount->type, '\t', mount->path, "")) &&
                is_used)
                messages_add(work->losses, "the mount %s", mount->path);
        }
    }
    if (mounts->size == 0)
        bytes_format(mounts, "\nUNKNOWN\tUNKNOWN");
}

static void write_facts(struct writing *work)
{
    const struct io_job *job = work->job;
    struct bytes *out = &work->facts.waiting, mounts = {0};
    const uint64_t words[] = {(uint64_t)job->user,
                              job->start_date / NS_PER_SECOND,
                              job->start_date % NS_PER_SECOND,
                              job->end_date / NS_PER_SECOND,
                              job->end_date % NS_PER_SECOND,
                              max_u64((uint64_t)job->rank_count, 1),
                              (uint64_t)job->id};
    bytes_append(out, words, sizeof words);
    append_metadata(work, out);
    size_t space = LOG_JOB_SIZE - out->size - 1, length = strlen(job->command);
    append_mounts(work, &mounts, space - min_u64(length, space / 2) + 1);
    require_memory(!mounts.failed);
    if (length > space - mounts.size) {
        length = space - mounts.size;
        messages_add(work->losses, "the command past its first %zu bytes", length);
    }
    for (size_t i = 0; i < length; i++)
        bytes_append(out, job->command[i] == '\n' ? " " : &job->command[i], 1);
    bytes_append(out, mounts.data, mounts.size);
    bytes_append(out, "", 1);
    bytes_free(&mounts);
}

/* Gives where the region will lie, and moves `*end` past it. */
static struct range finish_region(struct writing *work, struct region_writer *region, uint64_t *end)
{
    compress_waiting(work, region, true);
    if (region->file && (fflush(region->file) != 0 || ferror(region->file)))
        work->has_failed = !fail_errno(work->error, "cannot write a temporary file in TMPDIR");
    struct range place = range_at(*end, region->file ? (uint64_t)ftello(region->file) : 0);
    *end = place.end;
    return place;
}

static void write_header(struct writing *work, FILE *stream)
{
    struct {
        char version[LOG_VERSION_SIZE];
        uint64_t magic, compression, incomplete, map[1 + LOG_MODULES][2];
        uint32_t versions[LOG_MODULES];
    } header = {"3.41", LOG_MAGIC, COMPRESSION_ZLIB, .incomplete = work->job->incomplete};
    _Static_assert(sizeof header == LOG_HEADER_SIZE && BYTE_ORDER == LITTLE_ENDIAN,
                   "a log has its writer's byte order");
    uint64_t end = sizeof header;
    finish_region(work, &work->facts, &end);
    for (size_t i = 0; i <= LOG_MODULES; i++) {
        struct range place =
            finish_region(work, i == 0 ? &work->names : &work->modules[i - 1], &end);
        header.map[i][0] = i == 0 || !range_is_empty(place) ? place.start : 0;
        header.map[i][1] = range_size(place);
    }
    for (size_t id = 0; id < LOG_MODULES; id++)
        header.versions[id] = work->modules[id].version;
    fwrite(&header, sizeof header, 1, stream);
}

static void copy_and_close(struct region_writer *region, FILE *stream)
{
    bytes_free(&region->waiting);
    if (!region->file)
        return;
    rewind(region->file);
    uint8_t block[64 << 10];
    for (size_t size; (size = fread(block, 1, sizeof block, region->file)) > 0;)
        fwrite(block, 1, size, stream);
    deflateEnd(&region->zlib);
    fclose(region->file);
}

bool darshan_write(struct io_job *job, const struct log_options *options, FILE *stream,
                   struct messages *losses, struct error *error)
{
    struct writing *work = xcalloc(1, sizeof *work);
    *work = (struct writing){job, options, losses, .error = error};
    work->disabled_modules = options->setup ? darshan_disabled_modules(options->setup) : 0;
    work->has_thread_ids = job->has_thread_ids && !options->lacks_thread_ids;
    for (const struct module *module = NULL; (module = module_after(module));)
        each_record(job, module, write_record, work);
    for (size_t i = 0; i < job->foreign_module_count; i++)
        write_foreign_module(work, &job->foreign_modules[i]);
    if (!each_transfer(job, &(struct transfer_observer){begin_group, write_segment, work}, error))
        work->has_failed = true;
    /* A record may name another file that has none of its own. */
    for (size_t i = 0; !job->capture && i < job->file_count; i++)
        write_name(work, job->files[i]);
    write_facts(work);

    write_header(work, stream);
    copy_and_close(&work->facts, stream);
    copy_and_close(&work->names, stream);
    for (size_t id = 0; id < LOG_MODULES; id++)
        copy_and_close(&work->modules[id], stream);
    bool is_written = !work->has_failed;
    idmap_free(&work->named_files);
    idmap_free(&work->used_mounts);
    free(work);
    return is_written;
}
