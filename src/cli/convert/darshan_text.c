#include "cli/convert/darshan_text.h"

#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "base/containers/bytes.h"
#include "base/os/clock.h"
#include "base/text/digits.h"
#include "base/text/text.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/lustre.h"
#include "storage/counters/objects.h"
#include "storage/counters/totals.h"
#include "storage/read/ops.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COUNTER_DECIMALS = 6,
    TRACE_DECIMALS = 4,
    OUTPUT_STEP = 128 << 10,
};

/* All the rows of a record begin and end alike. */
struct row_frame {
    struct io_job *job;
    char *start, *end;
    size_t start_size, end_size;
    struct bytes rows;
};

static void print_fact(const char *label, const char *text)
{
    fputs(label, stdout);
    print_visible(stdout, text);
}

static void print_date(const char *name, uint64_t date)
{
    char text[64] = "";
    time_t seconds = (time_t)(date / NS_PER_SECOND);
    printf("# %s: %" PRId64 "\n# %s_asci: %s", name, (int64_t)seconds, name,
           ctime_r(&seconds, text));
}

static void print_header(const struct io_job *job)
{
    if (job->log_version)
        printf("# darshan log version: %s\n", job->log_version);
    print_fact("# exe: ", job->command);
    printf("\n# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", job->user, job->id);
    print_date("start_time", job->start_date);
    print_date("end_time", job->end_date);
    printf("# nprocs: %" PRId64 "\n# run time: %.4f\n", job->rank_count, job->run_time);
    for (size_t i = 0; i < job->metadata_count; i++) {
        print_fact("# metadata: ", job->metadata[i].key);
        print_fact(" = ", job->metadata[i].value);
        putchar('\n');
    }
    putchar('\n');
    for (size_t i = 0; i < job->mount_count; i++) {
        print_fact("# mount entry:\t", job->mounts[i].path);
        print_fact("\t", job->mounts[i].type);
        putchar('\n');
    }
}

/* Rows gather here, since stdio's own buffer is small. */
static char *room_for_row(struct bytes *rows, size_t size)
{
    if (rows->size >= OUTPUT_STEP) {
        fwrite_unlocked(rows->data, 1, rows->size, stdout);
        rows->size = 0;
    }
    if (rows->size + size > rows->capacity) {
        require_memory(bytes_extend(rows, size));
        rows->size -= size;
    }
    return (char *)rows->data + rows->size;
}

static void keep_row(struct bytes *rows, const char *end)
{
    rows->size = (size_t)(end - (const char *)rows->data);
}

static void flush_rows(struct bytes *rows)
{
    if (rows->size > 0)
        fwrite_unlocked(rows->data, 1, rows->size, stdout);
    rows->size = 0;
}

static void add_counter(const struct counter_row *row, void *context)
{
    struct row_frame *frame = context;
    char *text = row->form == SHOWN_TEXT ? visible_text(row->text) : NULL;
    char *end = room_for_row(&frame->rows, frame->start_size + LONGEST_COUNTER_NAME +
                                               (text ? strlen(text) : NUMBER_MAX_SIZE) +
                                               frame->end_size + 2);
    end = stpcpy(mempcpy(end, frame->start, frame->start_size), row->name);
    *end++ = '\t';
    end = text                          ? stpcpy(end, text)
          : row->form == SHOWN_REAL     ? put_real(end, row->value.real, COUNTER_DECIMALS)
          : row->form == SHOWN_UNSIGNED ? put_count(end, row->value.id)
                                        : put_integer(end, row->value.integer);
    keep_row(&frame->rows, mempcpy(end, frame->end, frame->end_size));
    if (text)
        free(text);
}

static void add_record(const struct record *record, void *context)
{
    struct row_frame *frame = context;
    struct record_place place;
    record_locate(frame->job, record, &place);
    char *texts[] = {visible_text(place.name ?: "(null)"), visible_text(place.mount),
                     visible_text(place.type)};
    frame->start = xformat("%s\t%" PRId64 "\t%" PRIu64 "\t", record->module->name, record->rank,
                           record->file->id);
    frame->end = xformat("\t%s\t%s\t%s\n", texts[0], texts[1], texts[2]);
    frame->start_size = strlen(frame->start);
    frame->end_size = strlen(frame->end);
    each_counter(record, add_counter, frame);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    free(frame->start);
    free(frame->end);
    if (record->has_lower_bounds)
        state_lower_bounds(frame->job);
}

static void print_records(struct io_job *job, const struct module *module)
{
    puts("# A rank of -1 stands for all ranks together, and a value of -1 for one that is not "
         "known.\n"
         "#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>");
    struct row_frame frame = {.job = job};
    each_record(job, module, add_record, &frame);
    flush_rows(&frame.rows);
    bytes_free(&frame.rows);
}

/* For a log, scripts get two totals as Darshan prints them: it adds up a -1 that means "unknown",
 * and leaves one counter out. */
static int64_t total_as_darshan(const struct module *module, size_t position,
                                const struct totals *totals)
{
    const char *name = module->counters[position].name;
    int64_t sum = totals->sums[position].integer;
    if (module->id == MODULE_STDIO && sum < 0 && strcmp(name, "STDIO_FDOPENS") == 0)
        return -(int64_t)totals->record_count;
    if (sum <= 0 || strcmp(name, "DAOS_NB_OPS") != 0)
        return sum;
    printf("# Darshan does not add up %s; the sum is %" PRId64 ".\n", name, sum);
    return 0;
}

static void print_totals(struct io_job *job, const struct module *module)
{
    struct totals totals;
    size_t count = module_totals(job, module, &totals) ? module->count : 0;
    for (size_t i = 0; i < count; i++) {
        if (is_real(&module->counters[i]))
            printf("total_%s: %f\n", module->counters[i].name, totals.sums[i].real);
        else
            printf("total_%s: %" PRId64 "\n", module->counters[i].name,
                   job->log_version ? total_as_darshan(module, i, &totals)
                                    : totals.sums[i].integer);
    }
}

static void print_file_counts(const struct io_job *job, const struct module *module)
{
    static const char *const names[FILE_CATEGORIES] = {"total",      "read_only", "write_only",
                                                       "read_write", "unique",    "shared"};
    struct file_count counts[FILE_CATEGORIES];
    module_file_counts(job, module, counts);
    puts("\n# <file_type> <file_count> <total_bytes> <max_byte_offset>");
    for (size_t i = 0; i < FILE_CATEGORIES; i++)
        printf("# %s: %" PRId64 " %" PRId64 " %" PRId64 "\n", names[i], counts[i].files,
               counts[i].bytes, counts[i].max_offset);
}

static void print_performance(const struct io_job *job, const struct module *module)
{
    struct performance result;
    if (!module_performance(job, module, &result))
        return;
    printf("\n# total_bytes: %" PRId64 "\n"
           "# unique files: slowest_rank_io_time: %f\n"
           "# unique files: slowest_rank_meta_only_time: %f\n"
           "# unique files: slowest_rank_rw_only_time: %f\n"
           "# unique files: slowest_rank: %" PRId64 "\n"
           "# shared files: time_by_slowest: %f\n"
           "# agg_time_by_slowest: %f # seconds\n"
           "# agg_perf_by_slowest: %f # MiB/s\n",
           result.bytes, result.slowest.total, result.slowest.meta, result.slowest.transfer,
           result.slowest_rank, result.shared_time, result.time, result.mebibytes_per_second);
    if (job->capture && result.is_added_over_threads)
        puts("# These times are added over threads, so the job's own rate may be higher.");
}

struct trace_printer {
    const struct io_job *job;
    struct idmap layouts; /* by record id */
    struct bytes rows;
    /* Of the current group. */
    const union counter_value *layout;
    char starts[DIRECTIONS][48];
    size_t start_size;
};

static void add_target(int64_t target, void *rows)
{
    keep_row(rows, stpcpy(put_integer(stpcpy(room_for_row(rows, 32), " ["), target), "]"));
}

static void print_group(const struct transfer_group *group, void *context)
{
    struct trace_printer *printer = context;
    struct short_text label;
    char container[CONTAINER_TEXT_SIZE];
    const uint64_t *object = group->file->object;
    const struct mount *mount = object ? &(struct mount){container_text(object, container), "N/A"}
                                       : io_job_mount_of_file(printer->job, group->file);
    printer->layout =
        group->module->id == MODULE_POSIX ? idmap_get(&printer->layouts, group->file->id) : NULL;
    flush_rows(&printer->rows);
    printf("\n# DXT, file_id: %" PRIu64, group->file->id);
    print_fact(", file_name: ", file_label(group->file, group->module, &label) ?: "(null)");
    printf("\n# DXT, rank: %" PRId64, group->rank);
    print_fact(", hostname: ", group->host);
    printf("\n# DXT, write_count: %" PRIu64 ", read_count: %" PRIu64 "\n", group->counts[OP_WRITE],
           group->counts[OP_READ]);
    print_fact("# DXT, mnt_pt: ", mount->path);
    print_fact(", fs_type: ", mount->type);
    printf("\n# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      "
           "End(s)%s   Pthread-ID\n",
           printer->layout ? "   [OST]" : "");
    char module[16];
    snprintf(module, sizeof module, "X_%s", module_trace_name(group->module));
    for (unsigned way = 0; way < DIRECTIONS; way++)
        printer->start_size =
            (size_t)snprintf(printer->starts[way], sizeof printer->starts[way],
                             "%8s %7" PRId64 "%7s", module, group->rank, op_kind_name(way));
}

static void add_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                        void *context)
{
    struct trace_printer *printer = context;
    char *end = room_for_row(&printer->rows, 4 * NUMBER_MAX_SIZE);
    end = (char *)memcpy(end, printer->starts[kind], sizeof printer->starts[kind]) +
          printer->start_size;
    end = put_integer_in_field(end, (int64_t)index, 9);
    end = put_integer_in_field(end, segment->offset, 16);
    end = put_integer_in_field(end, segment->length, 16);
    end = put_real_in_field(end, segment->start, TRACE_DECIMALS, 12);
    end = mempcpy(put_real_in_field(end, segment->end, TRACE_DECIMALS, 12), "  ", 2);
    if (printer->layout) {
        keep_row(&printer->rows, end);
        lustre_each_target(printer->layout, segment->offset, segment->length, add_target,
                           &printer->rows);
        end = stpcpy(room_for_row(&printer->rows, 64), "  ");
    }
    *end++ = ' ';
    end = segment->thread ? put_count(end, segment->thread) : stpcpy(end, "N/A");
    if (segment->is_approximate)
        end = stpcpy(end, " approximate");
    *end++ = '\n';
    keep_row(&printer->rows, end);
}

static bool print_trace(struct io_job *job, struct error *error)
{
    struct trace_printer printer = {.job = job};
    const struct entries *layouts = &job->entries[MODULE_LUSTRE];
    for (size_t i = 0; i < layouts->count; i++)
        require_memory(
            idmap_put(&printer.layouts, layouts->items[i].file->id, layouts->items[i].data));
    if (job->capture)
        puts("\n# These are the reads and writes that succeeded. `weft dump ops --format csv` has "
             "all calls.");
    bool ok =
        each_transfer(job, &(struct transfer_observer){print_group, add_segment, &printer}, error);
    flush_rows(&printer.rows);
    bytes_free(&printer.rows);
    idmap_free(&printer.layouts);
    return ok;
}

static bool print_job(struct io_job *job, unsigned parts, struct error *error)
{
    print_header(job);
    for (const struct module *module = NULL; (module = module_after(module));) {
        unsigned wanted =
            parts & (module->traits & HAS_TOTALS ? ~(unsigned)PART_TRACE : PART_RECORDS);
        if (!wanted || job->entries[module->id].count == 0)
            continue;
        printf("\n# %s module data\n", module->name);
        if (job->incomplete >> module->id & 1)
            printf("# *WARNING*: The %s module contains incomplete data!\n", module->name);
        if (wanted & PART_RECORDS)
            print_records(job, module);
        if (wanted & PART_TOTALS)
            print_totals(job, module);
        if (wanted & PART_FILE_COUNTS)
            print_file_counts(job, module);
        if (wanted & PART_PERFORMANCE)
            print_performance(job, module);
    }
    return !(parts & PART_TRACE) || print_trace(job, error);
}

struct printing {
    unsigned parts;
    bool has_failed;
    struct error *error;
};

static void take_job(struct io_job *job, size_t number, void *context)
{
    (void)number;
    struct printing *work = context;
    work->has_failed = work->has_failed || !print_job(job, work->parts, work->error);
}

bool darshan_print_input(struct input *input, unsigned parts, struct error *error)
{
    struct printing work = {parts, .error = error};
    input_survey_storage(input,
                         &(struct storage_visitor){take_job, NULL, &work, .needs_no_sums = true});
    return !work.has_failed;
}
