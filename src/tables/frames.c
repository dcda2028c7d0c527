/* The tables of the accelerator's frames and buffers. */
#include "accel/analysis/buffer_rows.h"
#include "accel/analysis/frame_rows.h"
#include "base/app/alloc.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"
#include "tables/dump.h"

#include <inttypes.h>

struct frames_lister {
    struct row_sink *rows;
    const struct recording *recording;
    const struct stream *stream;
    uint64_t pid, first_frame;
    const struct fabric_survey *fabric;
    struct range frames;
    const struct inventory *inventory;
};

static const struct column frame_columns[] = {
    {"frame", NUMBERS},       {"run", NUMBERS},    {"kernel", TEXTS},
    {"process", NUMBERS},     {"thread", NUMBERS}, {"start_ns", NUMBERS},
    {"duration_ns", NUMBERS}, {"state", TEXTS},    {"seen_by", TEXTS},
    {"arguments", TEXTS},     {"health", TEXTS},   {"error", TEXTS},
    {"invocation", NUMBERS},  {"cycles", NUMBERS}, {"image", NUMBERS},
    {"instructions", TEXTS},
};

static void list_frame_row(const struct frame_row *row, void *context)
{
    const struct frames_lister *lister = context;
    if (row->frame < lister->frames.start || row->frame >= lister->frames.end)
        return;
    const struct fabric_run *run =
        fabric_run_of(lister->fabric, lister->stream, row->frame - lister->first_frame, row->run);
    uint64_t image;
    bool has_image = inventory_number_of(lister->inventory, row->design.image, &image);
    struct short_text instructions = instructions_text(lister->inventory, &row->design);
    const struct cell cells[COUNT_OF(frame_columns)] = {
        count_cell(row->frame),
        count_cell_if(row->kernel, row->run),
        text_cell(row->kernel),
        count_cell_if(lister->pid, lister->pid),
        count_cell(row->thread),
        count_cell_if(lister->stream->date && row->start,
                      stream_time(lister->recording, lister->stream, row->start)),
        count_cell_if(row->has_duration, row->duration),
        text_cell(row->state),
        text_cell(row->wait),
        text_cell(row->arguments),
        text_cell(row->health),
        text_cell(row->error),
        count_cell_if(run, run ? run->number : 0),
        count_cell_if(run, run ? total_cycles(&run->start, run->cycles) : 0),
        count_cell_if(has_image, image),
        text_cell(instructions.text),
    };
    give_row(lister->rows, cells);
}

static void list_frames(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct accel_process *process = &input->accel.processes[i];
        struct frames_lister lister = {
            &dumping->rows,       &input->recording,
            process->stream,      stream_number(process->stream, NOTE_PID),
            process->first_frame, &input->fabric,
            dumping->frames,      &input->accel.inventory};
        frame_rows(&input->recording, process, list_frame_row, &lister);
    }
}

const struct dump frames_dump = {"frames", COLUMNS(frame_columns), .list_rest = list_frames,
                                 .layer = LAYER_ACCELERATOR};

static const struct column transfer_columns[] = {
    {"buffer", NUMBERS},
    {"process", NUMBERS},
    {"bytes", NUMBERS},
    {"form", TEXTS},
    {"within", NUMBERS},
    {"frames", NUMBERS},
    {"uploads", NUMBERS},
    {"uploaded_bytes", NUMBERS},
    {"unchanged_bytes", NUMBERS},
    {"upload_ns", NUMBERS},
    {"downloads", NUMBERS},
    {"downloaded_bytes", NUMBERS},
    {"download_ns", NUMBERS},
    {"flags", TEXTS},
    {"group", TEXTS},
    {"kernel_group", TEXTS},
};

static void list_transfer_row(const struct buffer_row *row, void *context)
{
    const struct frames_lister *lister = context;
    struct short_text flags = allocation_text(&row->allocation),
                      group = group_text(row->allocation.group),
                      wanted = group_text(row->wanted_group - 1);
    bool is_known = row->knows_allocation && *flags.text;
    const struct cell cells[COUNT_OF(transfer_columns)] = {
        count_cell(row->id),
        count_cell_if(lister->pid, lister->pid),
        count_cell(row->size),
        text_cell(row->form),
        count_cell_if(row->parent, row->parent),
        count_cell(row->frames),
        count_cell_if(row->knows_traffic, row->uploads.count),
        count_cell_if(row->knows_traffic, row->uploads.bytes),
        count_cell_if(row->knows_contents, row->unchanged.bytes),
        count_cell_if(row->knows_traffic, row->uploads.time),
        count_cell_if(row->knows_traffic, row->downloads.count),
        count_cell_if(row->knows_traffic, row->downloads.bytes),
        count_cell_if(row->knows_traffic, row->downloads.time),
        text_cell(is_known ? flags.text : NULL),
        text_cell(is_known ? group.text : NULL),
        text_cell(row->wanted_group ? wanted.text : NULL),
    };
    give_row(lister->rows, cells);
}

static void list_transfers(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct stream *stream = input->accel.processes[i].stream;
        each_buffer(&input->recording, &input->accel.processes[i], list_transfer_row,
                    &(struct frames_lister){&dumping->rows, .stream = stream,
                                            .pid = stream_number(stream, NOTE_PID)});
    }
}

const struct dump transfers_dump = {"transfers", COLUMNS(transfer_columns),
                                    .list_rest = list_transfers, .layer = LAYER_ACCELERATOR};

static const struct column buffer_columns[] = {
    {"frame", NUMBERS}, {"run", NUMBERS},  {"kernel", TEXTS},   {"argument", NUMBERS},
    {"name", TEXTS},    {"side", TEXTS},   {"buffer", NUMBERS}, {"offset", NUMBERS},
    {"bytes", NUMBERS}, {"hash", TEXTS},   {"type", TEXTS},     {"min", REALS},
    {"max", REALS},     {"nans", NUMBERS},
};

static struct cell element_cell(const struct bound_row *row, long double value)
{
    if (!row->type || row->digest.numbers == 0)
        return (struct cell){.kind = CELL_EMPTY};
    if (row->type->kind == 'u')
        return count_cell((uint64_t)value);
    if (row->type->kind == 'i')
        return integer_cell((int64_t)value);
    return (struct cell){row->type->size == sizeof(double) ? CELL_DOUBLE : CELL_FLOAT,
                         .real = (double)value};
}

static bool list_buffer_row(const struct bound_row *row, void *context)
{
    struct row_sink *rows = context;
    const struct binding *binding = &row->binding;
    struct place place = place_of(row->frame, binding->run, binding->kernel, binding->argument, 0);
    char hash[24];
    snprintf(hash, sizeof hash, "%016" PRIx64, row->digest.checksum);
    const struct cell cells[COUNT_OF(buffer_columns)] = {
        count_cell(row->frame),
        count_cell(binding->run),
        text_cell(binding->kernel->name),
        count_cell_if(binding->argument < MAX_ARGUMENTS, binding->argument),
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
    give_row(rows, cells);
    return !rows->is_sated;
}

static void list_buffers(struct dumping *dumping)
{
    struct input *input = dumping->input;
    for (size_t i = 0; i < input->accel.process_count; i++)
        buffer_rows(&input->recording, &input->accel.processes[i], dumping->frames,
                    &dumping->typing, list_buffer_row, &dumping->rows);
}

const struct dump buffers_dump = {"buffers", COLUMNS(buffer_columns), .list_rest = list_buffers,
                                  .layer = LAYER_ACCELERATOR};
