/* The tables that add storage up by file, folder, process and phase. */
#include "base/alloc.h"
#include "cli/dump.h"
#include "io/capture.h"
#include "io/phases.h"
#include "io/record_id.h"
#include "store/notes.h"

#include <stdlib.h>

// clang-format off
#define SUM_COLUMNS                                                                                \
    {"opens", true}, {"stats", true}, {"reads", true}, {"writes", true}, {"bytes_read", true},     \
    {"bytes_written", true}, {"read_ns", true}, {"write_ns", true}, {"meta_ns", true},             \
    {"time_ns", true}, {"failures", true}, {"mapped_bytes", true}
// clang-format on

/* Gives the cell after those of SUM_COLUMNS. */
static struct cell *put_sums(struct cell *cell, const struct sums *sums)
{
    for (size_t field = SUM_OPENS; field <= SUM_FAILURES; field++)
        *cell++ = count_cell(sums->of[field]);
    *cell++ = count_cell(sums->of[SUM_MAPPED_BYTES]);
    return cell;
}

static const struct column file_columns[] = {
    {"module", false}, {"processes", true}, SUM_COLUMNS, {"file", false}};

static void print_file(const struct file_sums *file, void *table)
{
    struct cell cells[COUNT_OF(file_columns)] = {text_cell(file->module->name),
                                                 count_cell(file->rank_count)};
    *put_sums(cells + 2, &file->sums) = text_cell(file->file->name);
    table_print_row(table, cells);
}

static void print_files(struct input *input, struct table *table)
{
    sum_files(&input->io, NULL, print_file, table);
}

static const struct column folder_columns[] = {
    {"module", false}, {"files", true}, SUM_COLUMNS, {"folder", false}};

struct folders {
    struct folder {
        const struct module *module;
        const char *name;
        uint64_t file_count;
        struct sums sums;
    } * *items;
    size_t count;
    struct idmap by_key;
    struct pool pool;
};

static void add_to_folder(const struct file_sums *file, void *context)
{
    struct folders *folders = context;
    const char *name = file->file->name, *slash = strrchr(name, '/');
    size_t length = !slash ? strlen(name) : (size_t)(slash - name) + (slash == name);
    uint64_t key = record_id_of(name, length) + file->module->id;
    struct folder *folder = idmap_get(&folders->by_key, key);
    if (!folder) {
        folder = *APPEND(folders->items, folders->count) =
            pool_take(&folders->pool, sizeof *folder);
        folder->module = file->module;
        folder->name = pool_copy(&folders->pool, name, length);
        require_memory(idmap_put(&folders->by_key, key, folder));
    }
    folder->file_count++;
    sums_add(&folder->sums, &file->sums);
}

static void print_folders(struct input *input, struct table *table)
{
    struct folders folders = {0};
    sum_files(&input->io, NULL, add_to_folder, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        const struct folder *folder = folders.items[i];
        struct cell cells[COUNT_OF(folder_columns)] = {text_cell(folder->module->name),
                                                       count_cell(folder->file_count)};
        *put_sums(cells + 2, &folder->sums) = text_cell(folder->name);
        table_print_row(table, cells);
    }
    free(folders.items);
    idmap_free(&folders.by_key);
    pool_free(&folders.pool);
}

static const struct column process_columns[] = {
    {"rank", true},       {"process", true},     {"parent", true},     {"host", false},
    {"start_ns", true},   {"duration_ns", true}, {"io_ns", true},      {"cpu_ns", true},
    {"waiting_ns", true}, {"calls", true},       {"bytes_read", true}, {"bytes_written", true},
    {"ending", false},    {"command", false},
};

static void print_processes(struct input *input, struct table *table)
{
    const struct recording *recording = &input->recording;
    for (size_t rank = 0; rank < recording->process_count; rank++) {
        const struct process *process = &recording->processes[rank];
        const struct stream *first = process->first;
        const uint64_t *sums = input->storage.by_rank[rank].of;
        struct time_split time = process_time_split(process, sums[SUM_TIME]);
        uint64_t duration;
        bool is_timed = process_duration(process, &duration);
        struct short_text ending = stream_ending_text(process->last);
        char *command = stream_command(process->last);
        const struct cell cells[COUNT_OF(process_columns)] = {
            count_cell(rank),
            count_cell_if(first->date, stream_number(first, NOTE_PID)),
            count_cell_if(first->date, stream_number(first, NOTE_PARENT)),
            text_cell(stream_note(first, NOTE_HOST)),
            count_cell_if(first->date, stream_time(recording, first, first->clock)),
            count_cell_if(is_timed, duration),
            count_cell(time.io),
            count_cell_if(time.is_known, time.cpu),
            count_cell_if(time.is_known, time.waiting),
            count_cell(sums[SUM_CALLS]),
            count_cell(sums[SUM_BYTES + OP_READ]),
            count_cell(sums[SUM_BYTES + OP_WRITE]),
            text_cell(ending.text),
            text_cell(command),
        };
        table_print_row(table, cells);
        free(command);
    }
}

static const struct column phase_columns[] = {
    {"phase", false}, {"rank", true},       {"process", true},       {"thread", true},
    {"depth", true},  {"start_ns", true},   {"duration_ns", true},   {"io_ns", true},
    {"calls", true},  {"bytes_read", true}, {"bytes_written", true}, {"state", false},
};

static void print_phase(const struct phase *phase, void *table)
{
    const struct cell cells[COUNT_OF(phase_columns)] = {
        text_cell(phase->name),
        integer_cell(phase->rank),
        count_cell(phase->pid),
        count_cell(phase->thread),
        count_cell(phase->depth),
        count_cell(phase->start),
        count_cell(phase->duration),
        count_cell(phase->progress[PROGRESS_TIME]),
        count_cell(phase->progress[PROGRESS_CALLS]),
        count_cell(phase->progress[PROGRESS_BYTES + OP_READ]),
        count_cell(phase->progress[PROGRESS_BYTES + OP_WRITE]),
        text_cell(phase->has_ended ? "ended" : "unfinished"),
    };
    table_print_row(table, cells);
}

static void print_phases(struct input *input, struct table *table)
{
    each_phase(&input->io, print_phase, table);
}

const struct dump files_dump = {"files", COLUMNS(file_columns), .print = print_files,
                                .order = "time_ns"};
const struct dump folders_dump = {"folders", COLUMNS(folder_columns), .print = print_folders,
                                  .order = "time_ns"};
const struct dump processes_dump = {"processes", COLUMNS(process_columns),
                                    .print = print_processes};
const struct dump phases_dump = {"phases", COLUMNS(phase_columns), .print = print_phases};
