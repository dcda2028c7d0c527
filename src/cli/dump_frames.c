/* The tables of the accelerator's frames and buffers. */
#include "accel/frame_rows.h"
#include "base/alloc.h"
#include "cli/dump.h"
#include "store/notes.h"
#include "store/stream.h"

struct frames_printer {
    struct table *table;
    const struct recording *recording;
    const struct stream *stream;
    uint64_t pid, first_frame;
    const struct fabric_survey *fabric;
};

static const struct column frame_columns[] = {
    {"frame", true},      {"run", true},        {"kernel", false},     {"process", true},
    {"thread", true},     {"start_ns", true},   {"duration_ns", true}, {"state", false},
    {"seen_by", false},   {"arguments", false}, {"health", false},     {"error", false},
    {"invocation", true}, {"cycles", true},
};

static void print_frame_row(const struct frame_row *row, void *context)
{
    const struct frames_printer *printer = context;
    const struct fabric_run *run = fabric_run_of(printer->fabric, printer->stream,
                                                 row->frame - printer->first_frame, row->run);
    const struct cell cells[COUNT_OF(frame_columns)] = {
        count_cell(row->frame),
        count_cell_if(row->kernel, row->run),
        text_cell(row->kernel),
        count_cell_if(printer->pid, printer->pid),
        count_cell(row->thread),
        count_cell_if(printer->stream->date,
                      stream_time(printer->recording, printer->stream, row->start)),
        count_cell_if(row->has_duration, row->duration),
        text_cell(row->state),
        text_cell(row->wait),
        text_cell(row->arguments),
        text_cell(row->health),
        text_cell(row->error),
        count_cell_if(run, run ? run->number : 0),
        count_cell_if(run, run ? total_cycles(&run->start, run->cycles) : 0),
    };
    table_print_row(printer->table, cells);
}

static void print_frames(struct dumping *dumping)
{
    struct input *input = dumping->input;
    struct error error;
    if (!input_require_frames(input, &error))
        complain("%s", error.text);
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct accel_process *process = &input->accel.processes[i];
        struct frames_printer printer = {
            &dumping->table,      &input->recording,
            process->stream,      stream_number(process->stream, NOTE_PID),
            process->first_frame, &input->fabric};
        frame_rows(&input->recording, process, print_frame_row, &printer);
    }
}

const struct dump frames_dump = {"frames", COLUMNS(frame_columns), .print_rest = print_frames,
                                 .layer = LAYER_ACCELERATOR};

static const struct column buffer_columns[] = {
    {"buffer", true},          {"process", true},   {"bytes", true},     {"form", false},
    {"within", true},          {"frames", true},    {"uploads", true},   {"uploaded_bytes", true},
    {"unchanged_bytes", true}, {"upload_ns", true}, {"downloads", true}, {"downloaded_bytes", true},
    {"download_ns", true},
};

static void print_buffer_row(const struct buffer_row *row, void *context)
{
    const struct frames_printer *printer = context;
    const struct cell cells[COUNT_OF(buffer_columns)] = {
        count_cell(row->id),
        count_cell_if(printer->pid, printer->pid),
        count_cell(row->size),
        text_cell(row->form),
        count_cell_if(row->parent, row->parent),
        count_cell(row->frames),
        count_cell(row->uploads.count),
        count_cell(row->uploads.bytes),
        count_cell_if(row->knows_contents, row->unchanged.bytes),
        count_cell(row->uploads.time),
        count_cell(row->downloads.count),
        count_cell(row->downloads.bytes),
        count_cell(row->downloads.time),
    };
    table_print_row(printer->table, cells);
}

static void print_buffers(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct stream *stream = input->accel.processes[i].stream;
        each_buffer(&input->recording, &input->accel.processes[i], print_buffer_row,
                    &(struct frames_printer){&dumping->table, .stream = stream,
                                             .pid = stream_number(stream, NOTE_PID)});
    }
}

const struct dump buffers_dump = {"buffers", COLUMNS(buffer_columns), .print_rest = print_buffers,
                                  .layer = LAYER_ACCELERATOR};
