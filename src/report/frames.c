#include "report/frames.h"

#include "accel/analysis/frame_rows.h"
#include "base/app/alloc.h"
#include "base/app/top_k.h"
#include "formats/json.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 20000,
    MOST_FAULTY_ROWS = 2000,
    MOST_BUFFERS = 5000,
    LONGEST_TEXT = 1000,
};

struct listing {
    const struct fabric_survey *fabric;
    const struct axis *axis;
    struct range window;
    const struct inventory *inventory;
    const struct accel_process *process;
    uint64_t rows, listed;
    struct top_k buffers;
};

struct listed_buffer {
    struct buffer_row row;
    uint64_t pid;
};

static void write_cut(const char *key, const char *text)
{
    char *cut = xformat("%.*s%s", LONGEST_TEXT, text, strlen(text) > LONGEST_TEXT ? "..." : "");
    json_text(key, cut);
    free(cut);
}

static void write_frame(const struct frame_row *row, void *context)
{
    struct listing *work = context;
    const struct stream *stream = work->process->stream;
    uint64_t start = axis_time(work->axis, stream, row->start);
    if (start > work->window.end ||
        (row->has_duration && start + row->duration < work->window.start))
        return;
    bool is_faulty = strcmp(row->state, state_name(STATE_COMPLETED)) != 0;
    work->rows++;
    if (work->listed >= MOST_ROWS + (is_faulty ? MOST_FAULTY_ROWS : 0))
        return;
    work->listed++;
    const struct fabric_run *run =
        fabric_run_of(work->fabric, stream, row->frame - work->process->first_frame, row->run);
    json_begin_object(NULL);
    json_count("frame", row->frame);
    json_count("run", row->run);
    struct short_text design = design_text(work->inventory, &row->design);
    char *kernel = xformat(*design.text ? "%s (%s)" : "%s%s", row->kernel ?: "", design.text);
    json_text("kernel", kernel);
    free(kernel);
    json_count("process", stream_number(stream, NOTE_PID));
    json_count_if("start_ns", row->start, start);
    json_count_if("duration_ns", row->has_duration, row->duration);
    json_text("state", row->state);
    write_cut("arguments", row->arguments);
    write_cut("error", row->error);
    write_cut("health", row->health);
    json_count_if("invocation", run, run ? run->number : 0);
    json_count_if("cycles", run, run ? total_cycles(&run->start, run->cycles) : 0);
    json_end_object();
}

static void offer_buffer(const struct buffer_row *row, void *context)
{
    struct listing *work = context;
    uint64_t score = row->size + row->uploads.bytes + row->downloads.bytes;
    if (!top_k_wants(&work->buffers, score))
        return;
    struct listed_buffer *buffer = xcalloc(1, sizeof *buffer);
    *buffer = (struct listed_buffer){*row, stream_number(work->process->stream, NOTE_PID)};
    top_k_add(&work->buffers, score, buffer);
}

static void write_buffer(const struct listed_buffer *buffer)
{
    const struct buffer_row *row = &buffer->row;
    json_begin_object(NULL);
    json_count("buffer", row->id);
    json_count("process", buffer->pid);
    json_count("bytes", row->size);
    json_text("form", row->form);
    json_count("frames", row->frames);
    json_count_if("uploaded_bytes", row->knows_traffic, row->uploads.bytes);
    json_count_if("unchanged_bytes", row->knows_contents, row->unchanged.bytes);
    json_count_if("downloaded_bytes", row->knows_traffic, row->downloads.bytes);
    json_end_object();
}

void frames_write(const struct accel_survey *survey, const struct fabric_survey *fabric,
                  const struct axis *axis, struct range window)
{
    struct listing work = {fabric, axis, window, &survey->inventory,
                           .buffers = {MOST_BUFFERS, .free_item = free}};
    json_begin_object("frames");
    json_begin_array("rows");
    for (size_t i = 0; i < survey->process_count; i++) {
        work.process = &survey->processes[i];
        frame_rows(fabric->recording, work.process, write_frame, &work);
        each_buffer(fabric->recording, work.process, offer_buffer, &work);
    }
    json_end_array();
    json_count("count", work.rows);
    json_end_object();

    top_k_sort(&work.buffers);
    json_begin_object("buffers");
    json_begin_array("rows");
    for (size_t i = 0; i < work.buffers.count; i++)
        write_buffer(work.buffers.items[i].item);
    json_end_array();
    json_count("count", work.buffers.offered);
    json_end_object();
    top_k_free(&work.buffers);
}
