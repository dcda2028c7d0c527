/* The tables of processes, and of the phases that they marked. */
#include "base/app/alloc.h"
#include "launch/read/outcome.h"
#include "storage/read/capture.h"
#include "storage/read/phases.h"
#include "storage/record/books.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"
#include "tables/dump.h"

#include <stdlib.h>

static const struct column process_columns[] = {
    {"rank", NUMBERS},         {"process", NUMBERS},    {"parent", NUMBERS},
    {"host", TEXTS},           {"start_ns", NUMBERS},   {"duration_ns", NUMBERS},
    {"io_ns", NUMBERS},        {"cpu_ns", NUMBERS},     {"waiting_ns", NUMBERS},
    {"calls", NUMBERS},        {"bytes_read", NUMBERS}, {"bytes_written", NUMBERS},
    {"job", NUMBERS},          {"ending", TEXTS},       {"command", TEXTS},
    {"major_faults", NUMBERS}, {"fault_ns", NUMBERS},   {"queued_ns", NUMBERS},
};

static void list_process(struct dumping *dumping, const struct process *process)
{
    const struct stream *first = process->first;
    const uint64_t *sums = dumping->input->storage.latest.by_process[process->position].of;
    struct time_split time = process_time_split(process, sums[SUM_TIME]);
    time.is_known &= !selects_by(dumping->job->selection, BY_ANYTHING & ~(1 << BY_RANK));
    uint64_t duration;
    bool is_timed = process_duration(process, &duration);
    struct short_text ending = stream_ending_text(process->last);
    char *command = stream_command(process->last);
    uint64_t faults[FAULT_FIELDS];
    bool has_faults = stream_numbers(process->last, NOTE_FAULTS, faults, FAULT_FIELDS) ||
                      stream_numbers(first, NOTE_FAULTS, faults, FAULT_FIELDS);
    const struct cell cells[COUNT_OF(process_columns)] = {
        count_cell(process->rank),
        count_cell_if(first->date, stream_number(first, NOTE_PID)),
        count_cell_if(first->date, stream_number(first, NOTE_PARENT)),
        text_cell(stream_note(first, NOTE_HOST)),
        count_cell_if(first->date, first->date - dumping->job->start_date),
        count_cell_if(is_timed, duration),
        count_cell(time.io),
        count_cell_if(time.is_known, time.cpu),
        count_cell_if(time.is_known, time.waiting),
        count_cell(sums[SUM_CALLS]),
        count_cell(sums[SUM_BYTES + OP_READ]),
        count_cell(sums[SUM_BYTES + OP_WRITE]),
        count_cell(dumping->job_number),
        text_cell(ending.text),
        text_cell(command),
        count_cell_if(has_faults, faults[FAULTS_MAJOR]),
        count_cell_if(faults[FAULTS_BLOCKED], faults[FAULTS_BLOCKED]),
        count_cell_if(time.is_known, time.queued),
    };
    give_row(&dumping->rows, cells);
    free(command);
}

static void list_rank(int64_t rank, const struct sums *sums, void *context)
{
    struct dumping *dumping = context;
    const struct cell cells[COUNT_OF(process_columns)] = {
        integer_cell(rank),
        [6] = count_cell(sums->of[SUM_TIME]),
        [9] = count_cell(sums->of[SUM_CALLS]),
        count_cell(sums->of[SUM_BYTES + OP_READ]),
        count_cell(sums->of[SUM_BYTES + OP_WRITE]),
        count_cell(dumping->job_number),
        [14] = text_cell(dumping->job->command)};
    give_row(&dumping->rows, cells);
}

static void list_processes(struct dumping *dumping)
{
    const struct io_job *job = dumping->job;
    for (size_t i = 0; job->capture && i < job->capture->stream_count; i++) {
        const struct captured_stream *stream = &job->capture->streams[i];
        if ((i == 0 || stream->process != stream[-1].process) &&
            selection_has_rank(job->selection, stream->rank))
            list_process(dumping, job->capture->processes[stream->process]);
    }
    if (!job->capture)
        each_logged_rank(job, list_rank, dumping);
}

static const struct column phase_columns[] = {
    {"phase", TEXTS},   {"rank", NUMBERS},       {"process", NUMBERS},       {"thread", NUMBERS},
    {"depth", NUMBERS}, {"start_ns", NUMBERS},   {"duration_ns", NUMBERS},   {"io_ns", NUMBERS},
    {"calls", NUMBERS}, {"bytes_read", NUMBERS}, {"bytes_written", NUMBERS}, {"state", TEXTS},
    {"job", NUMBERS},
};

static void list_phase(const struct phase *phase, void *context)
{
    struct dumping *dumping = context;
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
        count_cell(dumping->job_number),
    };
    give_row(&dumping->rows, cells);
}

static void list_phases(struct dumping *dumping)
{
    each_phase(dumping->job, PHASES_WITH_WORKERS, list_phase, dumping);
}

const struct dump processes_dump = {"processes", COLUMNS(process_columns),
                                    .list_job = list_processes};
const struct dump phases_dump = {"phases", COLUMNS(phase_columns), .list_job = list_phases};
