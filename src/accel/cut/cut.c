#include "accel/cut/cut.h"

#include "accel/model/event_file.h"
#include "accel/model/rules.h"
#include "base/app/alloc.h"
#include "store/format/note_keys.h"

#include <inttypes.h>
#include <stdlib.h>

struct cutting {
    struct recording *recording;
    struct blob_reader *blobs;
    struct range frames;
    enum prelude prelude;
    FILE *stream;
    uint64_t first_frame, next_frame; /* of the stream being written, as a reader will count them */
    struct error *error;

    struct needs needs;
    struct event_file file;
    struct frame_set made;
    struct idmap threads, unawaited; /* sets */
};

static bool is_kept(struct cutting *work, const struct walk *walk, const struct step *step)
{
    switch (step->event.kind) {
    case EVENT_WAIT: /* XRT needs the program's own, even after the probe has seen the frame end */
        if (step->event.value && step->event.mode != WAIT_NOTICED &&
            idmap_remove(&work->unawaited, step->event.object))
            return true;
        __attribute__((fallthrough));
    case EVENT_FAILURE:
        return step->frame && frame_set_has(&work->needs.frames, step->frame->number);
    case EVENT_DESTROY:
    case EVENT_LIST_RESET:
        return frame_set_has(&work->made, step->event.object);
    case EVENT_THREAD_END:
        return idmap_get(&work->threads, step->event.thread);
    default:
        return frame_set_has(&work->needs.events, walk->event_count);
    }
}

static bool copy_step(struct cutting *work, const struct walk *walk, const struct step *step)
{
    struct event event = step->event;
    if (frame_set_has(&work->needs.restored, walk->event_count))
        event = (struct event){EVENT_WRITE,
                               event.thread,
                               event.time,
                               .object = event.object,
                               .offset = event.offset,
                               event.size,
                               event.kind == EVENT_WRITE ? cause_of(&event) : DATA_RESTORED};
    if (makes_object(&event))
        frame_set_add(&work->made, event.object);
    if (event.kind == EVENT_START) {
        event.value = step->frame->number - work->first_frame;
        if (step->frame->number != work->next_frame)
            event_file_add(
                &work->file,
                (struct event){EVENT_SKIP, event.thread, event.time, .value = event.value}, NULL,
                0);
        work->next_frame = step->frame->number + 1;
        require_memory(idmap_put(&work->unawaited, event.object, work));
    }
    if (event.kind == EVENT_THREAD_END)
        idmap_remove(&work->threads, event.thread);
    else
        require_memory(idmap_put(&work->threads, event.thread, work));
    event_file_add(&work->file, event, step->tail.at, step->tail.left);
    return !has_blob(&event) ||
           event_file_copy_blob(&work->file, (struct blob){step->tail, event.size}, work->blobs,
                                work->error);
}

static void write_notes(struct cutting *work, const struct stream *source)
{
    static const char *const kept[] = {NOTE_ROLE,    NOTE_ARGUMENT,    NOTE_HOST,       NOTE_PID,
                                       NOTE_UID,     NOTE_CLOCK,       NOTE_DATE,       NOTE_GAP,
                                       NOTE_BUFFERS, NOTE_XRT_VERSION, NOTE_XRT_SETTING};
    for (const struct note *note = source->notes; note && note < source->notes + source->note_count;
         note++)
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            if (strcmp(note->key, kept[i]) == 0)
                event_file_note(&work->file, note->key, note->text);
    uint64_t count = work->needs.prelude_count;
    char *text = xformat("%s%s%s; and the storage calls and cycles", window_text(work->frames).text,
                         count ? ", after a prelude of " : "", count ? id_text(count).text : "");
    event_file_note(&work->file, NOTE_WINDOW, text);
    free(text);
    if (work->prelude == PRELUDE_AUTO && buffers_mode_of(source) == BUFFERS_SYNCED &&
        work->needs.has_passed_over)
        event_file_note(
            &work->file, NOTE_GAP,
            "with --buffers synced nothing shows which arguments are only read, and "
            "earlier frames were left out on that assumption; --prelude full keeps them");
    if (work->prelude == PRELUDE_SHORT)
        event_file_note(&work->file, NOTE_GAP,
                        "kernels were taken to replace their outputs whole; one that adds to them, "
                        "or writes a part, needs --prelude chain");
}

static bool write_process(struct cutting *work, const struct accel_process *process)
{
    struct walk walk;
    bool ok = true;
    work->first_frame = work->next_frame;
    event_file_begin(&work->file, work->stream);
    write_notes(work, process->stream);
    walk_open(&walk, work->recording, process);
    for (struct step step; ok && walk_next(&walk, &step) && !walk.model.has_lost_events;)
        ok = !is_kept(work, &walk, &step) || copy_step(work, &walk, &step);
    walk_close(&walk);
    event_file_end(&work->file, &process->stream->ending);
    frame_set_free(&work->made);
    idmap_free(&work->threads);
    idmap_free(&work->unawaited);
    work->made = (struct frame_set){0};
    return ok;
}

static bool cut_process(struct cutting *work, const struct accel_process *process)
{
    struct effects *effects = xcalloc(1, sizeof *effects);
    work->needs = (struct needs){0};
    bool ok = effects_list(effects, work->recording, process, work->frames, work->error) &&
              needs_find(&work->needs, effects, work->prelude, work->error) &&
              (work->needs.frames.count == 0 || write_process(work, process));
    needs_free(&work->needs);
    effects_free(effects);
    free(effects);
    return ok;
}

bool accel_cut(struct recording *recording, const struct accel_survey *survey, struct range frames,
               enum prelude prelude, FILE *stream, struct error *error)
{
    struct cutting work = {recording,     blob_reader_open(recording), frames, prelude, stream,
                           .error = error};
    const struct accel_process *last = &survey->processes[survey->process_count - 1];
    uint64_t end = last->first_frame + last->frame_count;
    bool ok = true;
    work.frames.end = min_u64(frames.end, end);
    for (const struct accel_process *process = survey->processes; ok && process <= last; process++)
        if (!range_is_empty(
                range_overlap(frames, range_at(process->first_frame, process->frame_count))))
            ok = cut_process(&work, process);
    blob_reader_close(work.blobs);
    return ok &&
           (work.next_frame > 0 || fail(error, "it has none of the frames %s; its last is %" PRIu64,
                                        window_text(frames).text, end - 1));
}
