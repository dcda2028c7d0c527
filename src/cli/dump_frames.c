/* The tables of the accelerator's frames and buffers. */
#include "accel/buffer_rows.h"
#include "accel/frame_rows.h"
#include "base/alloc.h"
#include "cli/dump.h"
#include "store/notes.h"
#include "store/stream.h"

#include <inttypes.h>

struct frames_printer {
    struct table *table;
    const struct recording *recording;
    const struct stream *stream;
    uint64_t pid, first_frame;
    const struct fabric_survey *fabric;
    struct range frames;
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
    if (row->frame < printer->frames.start || row->frame >= printer->frames.end)
        return;
    const struct fabric_run *run = fabric_run_of(printer->fabric, printer->stream,
                                                 row->frame - printer->first_frame, row->run);
    const struct cell cells[COUNT_OF(frame_columns)] = {
        count_cell(row->frame),
        count_cell_if(row->kernel, row->run),
        text_cell(row->kernel),
        count_cell_if(printer->pid, printer->pid),
        count_cell(row->thread),
        count_cell_if(printer->stream->date && row->start,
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
            process->first_frame, &input->fabric,
            dumping->frames};
        frame_rows(&input->recording, process, print_frame_row, &printer);
    }
}

const struct dump frames_dump = {"frames", COLUMNS(frame_columns), .print_rest = print_frames,
                                 .layer = LAYER_ACCELERATOR};

static const struct column transfer_columns[] = {
    {"buffer", true},          {"process", true},   {"bytes", true},     {"form", false},
    {"within", true},          {"frames", true},    {"uploads", true},   {"uploaded_bytes", true},
    {"unchanged_bytes", true}, {"upload_ns", true}, {"downloads", true}, {"downloaded_bytes", true},
    {"download_ns", true},
};

static void print_transfer_row(const struct buffer_row *row, void *context)
{
    const struct frames_printer *printer = context;
    const struct cell cells[COUNT_OF(transfer_columns)] = {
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

static void print_transfers(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct stream *stream = input->accel.processes[i].stream;
        each_buffer(&input->recording, &input->accel.processes[i], print_transfer_row,
                    &(struct frames_printer){&dumping->table, .stream = stream,
                                             .pid = stream_number(stream, NOTE_PID)});
    }
}

const struct dump transfers_dump = {"transfers", COLUMNS(transfer_columns),
                                    .print_rest = print_transfers, .layer = LAYER_ACCELERATOR};

static const struct column buffer_columns[] = {
    {"frame", true}, {"run", true},    {"kernel", false}, {"argument", true}, {"name", false},
    {"side", false}, {"buffer", true}, {"offset", true},  {"bytes", true},    {"hash", false},
    {"type", false}, {"min", true},    {"max", true},     {"nans", true},
};

static struct cell element_cell(const struct bound_row *row, long double value)
{
    if (row->digest.numbers == 0)
        return (struct cell){.kind = CELL_EMPTY};
    if (row->type->kind == 'u')
        return count_cell((uint64_t)value);
    if (row->type->kind == 'i')
        return integer_cell((int64_t)value);
    return (struct cell){row->type->size == sizeof(double) ? CELL_DOUBLE : CELL_FLOAT,
                         .real = (double)value};
}

static bool print_buffer_row(const struct bound_row *row, void *context)
{
    struct table *table = context;
    const struct binding *binding = &row->binding;
    struct place place = place_of(row->frame, binding->run, binding->kernel, binding->argument, 0);
    char hash[24];
    snprintf(hash, sizeof hash, "%016" PRIx64, row->digest.checksum);
    const struct cell cells[COUNT_OF(buffer_columns)] = {
        count_cell(row->frame),
        count_cell(binding->run),
        text_cell(binding->kernel->name),
        count_cell_if(binding->argument != SCRATCHPAD_ARGUMENT, binding->argument),
        text_cell(place.parameter),
        text_cell(row->is_result ? "result" : "input"),
        count_cell(binding->memory),
        count_cell(row->offset),
        count_cell(range_size(binding->range)),
        text_cell(row->digest.is_known ? hash : NULL),
        text_cell(row->type ? row->type->name : NULL),
        element_cell(row, row->digest.least),
        element_cell(row, row->digest.most),
        count_cell_if(row->digest.is_known && row->type, row->digest.nans),
    };
    table_print_row(table, cells);
    return table->ranking || !table->limit || table->printed_count < table->limit;
}

static void print_buffers(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++)
        buffer_rows(&input->recording, &input->accel.processes[i], dumping->frames,
                    &dumping->typing, print_buffer_row, &dumping->table);
}

const struct dump buffers_dump = {"buffers", COLUMNS(buffer_columns), .print_rest = print_buffers,
                                  .layer = LAYER_ACCELERATOR};
