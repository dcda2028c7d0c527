#include "accel/analysis/buffers.h"

#include "base/app/alloc.h"
#include "store/read/blob_reader.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* Two bytes at one place that have the same of these are equal. */
struct content {
    uint64_t checksum, origin; /* of the block that the byte was stored in */
};

struct open_row {
    struct buffer_row row;
    uint64_t latest_frame; /* plus 1 */
};

enum movement movement_of(const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_SYNC)
        return event->mode == SYNC_TO_DEVICE ? MOVES_UP : MOVES_DOWN;
    if (!step->object || !(step->object->buffer_mode & BUFFER_IS_UNMAPPED) ||
        is_recorders_own(event))
        return MOVES_NOTHING;
    return event->kind == EVENT_WRITE      ? MOVES_UP
           : event->kind == EVENT_READBACK ? MOVES_DOWN
                                           : MOVES_NOTHING;
}

/* A long write or read is several events, of which the first has its time. */
void traffic_add(struct traffic *traffic, const struct event *event)
{
    traffic->count +=
        event->duration > 0 || (event->kind != EVENT_WRITE && event->kind != EVENT_READBACK);
    traffic->bytes += event->size;
    traffic->time += event->duration;
}

static void note_written(struct buffer_ledger *ledger, const struct step *step)
{
    struct blob blob = {step->tail, step->event.size};
    uint64_t at = step->range.start;
    if (step->event.mode & DATA_IS_OMITTED)
        memory_map_set(&ledger->host, memory_of(step), step->range, NULL);
    else
        for (struct block block; blob_next(&blob, &block); at += block.size)
            memory_map_set(&ledger->host, memory_of(step), range_at(at, block.size),
                           &(struct content){checksum_of(&block, sizeof block), at});
}

/* Returns how many of the bytes the device had already. */
static uint64_t upload(struct buffer_ledger *ledger, uint64_t memory, struct range rest)
{
    const struct spans *host = memory_map_of(&ledger->host, memory);
    const struct spans *device = memory_map_of(&ledger->device, memory);
    uint64_t unchanged = 0;
    for (struct span given; spans_next(host, &rest, &given);) {
        struct range part = given.range;
        for (struct span held; given.value && spans_next(device, &part, &held);)
            if (held.value && memcmp(held.value, given.value, sizeof(struct content)) == 0)
                unchanged += range_size(held.range);
        memory_map_set(&ledger->device, memory, given.range, given.value);
    }
    return unchanged;
}

static void move(struct buffer_ledger *ledger, const struct step *step, struct buffer_row *row)
{
    const struct event *event = &step->event;
    enum movement movement = movement_of(step);
    if (event->kind == EVENT_WRITE)
        note_written(ledger, step);
    if (event->kind == EVENT_UNOBSERVED || event->kind == EVENT_COPY || movement == MOVES_DOWN ||
        (event->kind == EVENT_READBACK && is_direct(step->object) &&
         !(event->mode & DATA_IS_UNCHANGED))) {
        memory_map_set(&ledger->host, memory_of(step), step->range, NULL);
        memory_map_set(&ledger->device, memory_of(step), step->range, NULL);
    }
    if (!row || movement == MOVES_NOTHING)
        return;
    traffic_add(movement == MOVES_UP ? &row->uploads : &row->downloads, event);
    uint64_t size = movement == MOVES_UP ? upload(ledger, memory_of(step), step->range) : 0;
    if (size > 0)
        traffic_add(&row->unchanged,
                    &(struct event){event->kind, .size = size,
                                    .duration = u64_of((double)event->duration * (double)size /
                                                       (double)event->size)});
}

static void count_use(struct buffer_ledger *ledger, uint64_t buffer, const struct frame *frame)
{
    struct open_row *open = idmap_get(&ledger->rows, buffer);
    if (open && open->latest_frame != frame->number + 1) {
        open->latest_frame = frame->number + 1;
        open->row.frames++;
    }
}

static void count_uses(struct buffer_ledger *ledger, const struct model *model,
                       const struct step *start)
{
    for (size_t i = 0; i < start->frame->run_count; i++) {
        const struct object *run = model_run(model, start->object, i);
        for (size_t k = 0; run && k < run->argument_count; k++)
            count_use(ledger, run->arguments[k].buffer, start->frame);
        if (run)
            count_use(ledger, run->scratchpad, start->frame);
    }
}

static void open_row(struct buffer_ledger *ledger, const struct step *step)
{
    const struct event *event = &step->event;
    static const char *const forms[] = {"plain", "extended", "sub-buffer", "scratchpad",
                                        "imported"};
    size_t form = event->mode & BUFFER_FORM_MASK;
    struct open_row *open = xcalloc(1, sizeof *open);
    open->row = (struct buffer_row){event->object,
                                    event->size,
                                    event->other,
                                    .form = form < COUNT_OF(forms) ? forms[form] : "unknown",
                                    step->object->allocation,
                                    .knows_allocation = !ledger->is_imported,
                                    .knows_traffic = event->time != 0,
                                    .knows_contents = event->time != 0 && !ledger->lacks_contents};
    require_memory(idmap_put(&ledger->rows, event->object, open));
}

void ledger_apply(struct buffer_ledger *ledger, const struct model *model, const struct step *step)
{
    const struct event *event = &step->event;
    ledger->host.value_size = ledger->device.value_size = sizeof(struct content);
    if (event->kind == EVENT_BUFFER) {
        open_row(ledger, step);
    } else if (event->kind == EVENT_SET_BUFFER ||
               (event->kind == EVENT_FAILURE && event->mode == FAILURE_OF_BANK)) {
        struct open_row *open = idmap_get(&ledger->rows, event->other);
        if (open)
            open->row.wanted_group = event->size;
    } else if (event->kind == EVENT_START) {
        count_uses(ledger, model, step);
    } else if (event->kind >= EVENT_WRITE && event->kind <= EVENT_UNOBSERVED) {
        move(ledger, step, idmap_get(&ledger->rows, event->object));
    } else if (event->kind == EVENT_DESTROY) {
        struct open_row *open = idmap_remove(&ledger->rows, event->object);
        if (open)
            ledger->take(&open->row, ledger->context);
        free(open);
        memory_map_forget(&ledger->host, event->object);
        memory_map_forget(&ledger->device, event->object);
    }
}

static int by_id(const void *left, const void *right)
{
    return (*(struct open_row *const *)left)->row.id < (*(struct open_row *const *)right)->row.id
               ? -1
               : 1;
}

void ledger_close(struct buffer_ledger *ledger)
{
    size_t count = ledger->rows.count;
    struct open_row **living = xcalloc(count, sizeof(struct open_row *));
    for (size_t i = 0, position = 0; i < count; i++)
        living[i] = idmap_next(&ledger->rows, &position);
    qsort(living, count, sizeof(struct open_row *), by_id);
    for (size_t i = 0; i < count; free(living[i++]))
        ledger->take(&living[i]->row, ledger->context);
    free(living);
    idmap_free(&ledger->rows);
    memory_map_free(&ledger->host);
    memory_map_free(&ledger->device);
}

void each_buffer(struct recording *recording, const struct accel_process *process,
                 buffer_taker *take, void *context)
{
    struct buffer_ledger ledger = {
        take, context, .lacks_contents = buffers_mode_of(process->stream) == BUFFERS_NONE,
        .is_imported = !stream_note(process->stream, NOTE_XRT_VERSION)};
    struct walk walk;
    walk_open(&walk, recording, process);
    for (struct step step; walk_next(&walk, &step);)
        ledger_apply(&ledger, &walk.model, &step);
    walk_close(&walk);
    ledger_close(&ledger);
}
