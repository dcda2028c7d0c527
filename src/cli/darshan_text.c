#include "cli/darshan_text.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/digits.h"
#include "base/text.h"
#include "io/ops.h"
#include "io/totals.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COUNTER_DECIMALS = 6,
    TRACE_DECIMALS = 4,
    LONGEST_COUNTER_NAME = 80,
};

/* All the rows of a record begin and end alike. */
struct row_frame {
    const struct io_job *job;
    char *start, *end;
    size_t start_size, end_size;
    struct bytes rows;
    bool has_lower_bounds;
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

void darshan_print_header(const struct io_job *job)
{
    print_fact("# exe: ", job->command);
    printf("\n# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", job->user, job->id);
    print_date("start_time", job->start_date);
    print_date("end_time", job->end_date);
    printf("# nprocs: %" PRId64 "\n# run time: %.4f\n\n", job->rank_count,
           (double)(job->end_date - job->start_date) / NS_PER_SECOND);
    for (size_t i = 0; i < job->mount_count; i++) {
        print_fact("# mount entry:\t", job->mounts[i].path);
        print_fact("\t", job->mounts[i].type);
        putchar('\n');
    }
}

static void print_heading(const char *module)
{
    printf(
        "\n# %s module data\n"
        "# A rank of -1 stands for all ranks together, and a value of -1 for one that is not "
        "known.\n"
        "#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>\n",
        module);
}

static void frame_begin(struct row_frame *frame, const char *module, int64_t rank, uint64_t id,
                        const char *name)
{
    const struct mount *mount = io_job_mount_of(frame->job, name);
    char *texts[] = {visible_text(name), visible_text(mount->path), visible_text(mount->type)};
    frame->start = xformat("%s\t%" PRId64 "\t%" PRIu64 "\t", module, rank, id);
    frame->end = xformat("\t%s\t%s\t%s\n", texts[0], texts[1], texts[2]);
    frame->start_size = strlen(frame->start);
    frame->end_size = strlen(frame->end);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
}

static void frame_add(struct row_frame *frame, const char *counter, bool is_real,
                      union counter_value value)
{
    char *row = (char *)bytes_extend(&frame->rows, frame->start_size + LONGEST_COUNTER_NAME +
                                                       NUMBER_MAX_SIZE + frame->end_size);
    require_memory(row);
    row = stpcpy(mempcpy(row, frame->start, frame->start_size), counter);
    *row++ = '\t';
    row = is_real ? put_real(row, value.real, COUNTER_DECIMALS) : put_integer(row, value.integer);
    frame->rows.size =
        (size_t)((uint8_t *)mempcpy(row, frame->end, frame->end_size) - frame->rows.data);
}

static void frame_end(struct row_frame *frame)
{
    fwrite_unlocked(frame->rows.data, 1, frame->rows.size, stdout);
    frame->rows.size = 0;
    free(frame->start);
    free(frame->end);
}

static void print_record(const struct record *record, void *context)
{
    struct row_frame *frame = context;
    const struct module *module = record->module;
    if (!frame->rows.data)
        print_heading(module->name);
    frame_begin(frame, module->name, record->rank, record->file->id, record->file->name);
    for (size_t i = 0; i < module->count; i++)
        frame_add(frame, module->counters[i].name, is_real(&module->counters[i]),
                  record->values[i]);
    frame_end(frame);
    frame->has_lower_bounds |= record->has_lower_bounds;
}

bool darshan_print_records(const struct io_job *job, const struct module *module)
{
    struct row_frame frame = {.job = job};
    each_record(job, module, print_record, &frame);
    bytes_free(&frame.rows);
    return frame.has_lower_bounds;
}

static void add_heat_row(const char *counter, bool is_real, union counter_value value, void *frame)
{
    frame_add(frame, counter, is_real, value);
}

void darshan_print_heat_maps(const struct io_job *job)
{
    struct row_frame frame = {.job = job};
    if (job->heat_map_count > 0)
        print_heading(HEAT_MODULE_NAME);
    for (size_t i = 0; i < job->heat_map_count; i++) {
        const struct heat_map *map = &job->heat_maps[i];
        frame_begin(&frame, HEAT_MODULE_NAME, map->rank, map->id, map->name);
        each_heat_counter(map, add_heat_row, &frame);
        frame_end(&frame);
    }
    bytes_free(&frame.rows);
}

void darshan_print_totals(const struct io_job *job, const struct module *module)
{
    struct totals totals;
    if (!module_totals(job, module, &totals))
        return;
    printf("\n# %s module data\n", module->name);
    for (size_t i = 0; i < module->count; i++) {
        if (is_real(&module->counters[i]))
            printf("total_%s: %f\n", module->counters[i].name, totals.sum.values[i].real);
        else
            printf("total_%s: %" PRId64 "\n", module->counters[i].name,
                   totals.sum.values[i].integer);
    }
}

void darshan_print_performance(const struct io_job *job, const struct module *module)
{
    struct performance result;
    if (!module_performance(job, module, &result))
        return;
    printf("\n# %s module data\n"
           "# total_bytes: %" PRId64 "\n"
           "# unique files: slowest_rank_io_time: %f\n"
           "# unique files: slowest_rank_meta_only_time: %f\n"
           "# unique files: slowest_rank_rw_only_time: %f\n"
           "# unique files: slowest_rank: %" PRId64 "\n"
           "# shared files: time_by_slowest: %f\n"
           "# agg_time_by_slowest: %f # seconds\n"
           "# agg_perf_by_slowest: %f # MiB/s\n",
           module->name, result.bytes, result.slowest.total, result.slowest.meta,
           result.slowest.transfer, result.slowest_rank, result.shared_time, result.time,
           result.mebibytes_per_second);
}

struct trace_printer {
    const struct io_job *job;
    char starts[DIRECTIONS][64]; /* of the current group's rows */
};

static void print_group(const struct transfer_group *group, void *context)
{
    struct trace_printer *printer = context;
    const struct mount *mount = io_job_mount_of(printer->job, group->file->name);
    printf("\n# DXT, file_id: %" PRIu64, group->file->id);
    print_fact(", file_name: ", group->file->name);
    printf("\n# DXT, rank: %" PRId64, group->rank);
    print_fact(", hostname: ", group->host);
    printf("\n# DXT, write_count: %" PRIu64 ", read_count: %" PRIu64 "\n", group->counts[OP_WRITE],
           group->counts[OP_READ]);
    print_fact("# DXT, mnt_pt: ", mount->path);
    print_fact(", fs_type: ", mount->type);
    puts("\n# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      "
         "End(s)   Thread");
    char module[32];
    snprintf(module, sizeof module, "X_%s", group->module->name);
    for (unsigned way = 0; way < DIRECTIONS; way++)
        snprintf(printer->starts[way], sizeof printer->starts[way], "%8s%8" PRId64 "%7s", module,
                 group->rank, op_kind_name(way));
}

static void print_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                          void *context)
{
    const struct trace_printer *printer = context;
    char row[4 * NUMBER_MAX_SIZE], *end = stpcpy(row, printer->starts[kind]);
    end = align_right(end, put_count(end, index), 9);
    end = align_right(end, put_integer(end, segment->offset), 16);
    end = align_right(end, put_integer(end, segment->length), 16);
    end = align_right(end, put_real(end, segment->start, TRACE_DECIMALS), 12);
    end = align_right(end, put_real(end, segment->end, TRACE_DECIMALS), 12);
    end = put_count(stpcpy(end, "   "), segment->thread);
    end = stpcpy(end, segment->is_approximate ? " approximate\n" : "\n");
    fwrite_unlocked(row, 1, (size_t)(end - row), stdout);
}

bool darshan_print_trace(struct io_job *job, struct error *error)
{
    struct trace_printer printer = {.job = job};
    return each_transfer(job, &(struct transfer_observer){print_group, print_segment, &printer},
                         error);
}
