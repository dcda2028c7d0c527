#include "accel/frame_rows.h"
#include "base/alloc.h"
#include "cli/input.h"
#include "store/notes.h"
#include "store/stream.h"

#include <strings.h>

enum {
    FORMAT
};

struct frames_printer {
    struct table *table;
    const struct recording *recording;
    const struct stream *stream;
    uint64_t pid;
};

static const struct column frame_columns[] = {
    {"frame", true},    {"run", true},        {"kernel", false},     {"process", true},
    {"thread", true},   {"start_ns", true},   {"duration_ns", true}, {"state", false},
    {"seen_by", false}, {"arguments", false}, {"health", false},     {"error", false},
};

static void print_frame_row(const struct frame_row *row, void *context)
{
    const struct frames_printer *printer = context;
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
    };
    table_print_row(printer->table, cells);
}

static void print_frames(struct input *input, struct table *table)
{
    struct error error;
    if (!input_require_frames(input, &error))
        complain("%s", error.text);
    for (size_t i = 0; i < input->accel.process_count; i++) {
        const struct accel_process *process = &input->accel.processes[i];
        struct frames_printer printer = {table, &input->recording, process->stream,
                                         stream_number(process->stream, NOTE_PID)};
        frame_rows(&input->recording, process, print_frame_row, &printer);
    }
}

static const struct dump {
    const char *name;
    const struct column *columns;
    size_t column_count;
    void (*print)(struct input *input, struct table *table);
} dumps[] = {
    {"frames", frame_columns, COUNT_OF(frame_columns), print_frames},
};

static const struct dump *find_dump(const char *name, struct error *error)
{
    for (const struct dump *dump = dumps; dump < dumps + COUNT_OF(dumps); dump++)
        if (strcasecmp(name, dump->name) == 0)
            return dump;
    error_set(error, "dump: there is no table \"%s\"; `weft dump --help` lists them", name);
    return NULL;
}

static int run_dump(const struct arguments *arguments)
{
    struct error error;
    struct input input;
    struct table table = {0};
    const struct dump *dump = find_dump(arguments->operands[0], &error);
    if (!dump || !option_table_format(arguments, FORMAT, &table.format, &error) ||
        !(arguments->operands[1] || fail(&error, "dump: missing FILE")) ||
        !input_open(&input, arguments->operands + 1, SURVEY_QUICK, &error))
        return give_up(&error);
    table.columns = dump->columns;
    table.column_count = dump->column_count;
    table_begin(&table);
    dump->print(&input, &table);
    table_end(&table);
    input_warn_of_flaws(&input);
    return input_close(&input, EXIT_FINE);
}

const struct command dump_command = {
    .name = "dump",
    .usage = "TABLE FILE...",
    .summary = "Streams one table of a recording.\n"
               "\n"
               "  frames   a row for each run of each frame, with its times and arguments",
    .example = "weft dump frames run.weft --format csv",
    .options = {[FORMAT] = TABLE_FORMAT_OPTION},
    .required_operand = "TABLE",
    .run = run_dump,
};
