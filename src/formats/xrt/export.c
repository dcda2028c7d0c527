/* The frames of an export. The format gives a run its arguments once and for all, and a buffer only
 * whole. So each set of arguments gets a run of its own, and each part of a memory that is ever an
 * argument, a view, gets a buffer. */
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/app/progress.h"
#include "formats/json.h"
#include "formats/xrt/exporter.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#define THREAD_NAME "0"

static const struct {
    const char *key, *prefix;
} sections[SECTION_COUNT] = {{"hwctxs", "hwctx"},
                             {"kernels", "kernel"},
                             {"buffers", "bo"},
                             {"runs", "run"},
                             {"frames", "frame"}};

struct view {
    uint64_t item;
    uint64_t filled_at; /* the count of changes by then */
    uint64_t filled_in; /* 1 + the frame */
};

/* The latest change to a byte of the device. */
struct change {
    uint64_t count;
    const struct view *view; /* through which a run made it; NULL for the host */
};

struct filling {
    uint32_t run, argument;
    uint64_t buffer, file;
};

struct framing {
    struct exporter *exporter;
    struct idmap views, runs;
    struct idmap flights; /* each frame's item */
    struct memory_map changes;
    struct memory_map unseen; /* what a run may have written, and the host has not read since */
    uint64_t change_count, thread;
    bool is_frame_open; /* its waits are still being written */
    /* Of the frame at hand. */
    uint64_t *run_items;
    struct filling *fillings;
    size_t filling_count;
};

/* xrt-replay runs the frames in the order of their names, as texts. */
struct short_text exporter_name(enum section section, uint64_t item)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s_%0*" PRIu64, sections[section].prefix,
             section == FRAMES ? 10 : 1, item - 1);
    return name;
}

uint64_t exporter_begin_item(struct exporter *work, enum section section)
{
    fputs(work->counts[section]++ ? ",\n" : "\n", work->sections[section]);
    json_send_to(work->sections[section]);
    json_begin_object(NULL);
    json_text("name", exporter_name(section, work->counts[section]).text);
    return work->counts[section];
}

static void lose(const struct framing *work, const char *what)
{
    messages_add(work->exporter->request->losses, "%s", what);
}

static struct view *view_of(struct framing *work, const struct binding *binding)
{
    uint64_t key =
        checksum_of((uint64_t[]){binding->memory, binding->range.start, binding->range.end},
                    3 * sizeof(uint64_t));
    struct view *view = idmap_get(&work->views, key);
    if (view)
        return view;
    view = pool_take(&work->exporter->pool, sizeof *view);
    require_memory(idmap_put(&work->views, key, view));
    view->item = exporter_begin_item(work->exporter, BUFFERS);
    json_count("size", range_size(binding->range));
    json_text("type", "inout");
    setup_write_placement(work->exporter, binding->memory);
    json_end_object();
    return view;
}

static bool is_stale(struct framing *work, const struct view *view, const struct binding *binding)
{
    struct range rest = binding->range;
    for (struct span piece;
         view->filled_in &&
         spans_next(memory_map_of(&work->changes, binding->memory), &rest, &piece);) {
        const struct change *change = piece.value;
        if (change && change->count > view->filled_at && change->view != view)
            return true;
    }
    return !view->filled_in;
}

static bool has_unseen(struct framing *work, const struct binding *binding)
{
    struct range rest = binding->range;
    for (struct span piece;
         spans_next(memory_map_of(&work->unseen, binding->memory), &rest, &piece);)
        if (piece.value)
            return true;
    return false;
}

static bool refresh(struct framing *work, uint64_t frame, const struct binding *binding)
{
    struct exporter *exporter = work->exporter;
    struct view *view = view_of(work, binding);
    if (!exporter->contents.has_contents || !is_stale(work, view, binding))
        return true;
    if (has_unseen(work, binding))
        lose(work, "results that stayed on the device and were then copied, partly replaced or "
                   "used through another sub-buffer: the frames that read them may differ");
    if (view->filled_in == frame + 1)
        return true;
    *view = (struct view){view->item, work->change_count, frame + 1};
    struct filling *filling = APPEND(work->fillings, work->filling_count);
    *filling = (struct filling){binding->run, binding->argument, .buffer = view->item};
    return artifacts_write(&exporter->artifacts,
                           memory_map_of(&exporter->contents.device, binding->memory),
                           binding->range, &filling->file, exporter->error);
}

static bool is_exported(const struct binding *binding)
{
    return binding->argument < MAX_ARGUMENTS && !range_is_empty(binding->range);
}

static void write_argument(uint32_t index, uint64_t buffer)
{
    json_begin_object(NULL);
    json_count("argidx", index);
    json_text("bo", exporter_name(BUFFERS, buffer).text);
}

static void write_run(struct framing *work, const struct object *run, uint64_t kernel,
                      const struct binding *bindings, size_t count)
{
    json_text("kernel", exporter_name(KERNELS, kernel).text);
    json_begin_array("constants");
    for (size_t i = 0; i < run->argument_count; i++) {
        const struct argument *argument = &run->arguments[i];
        if (!argument->is_set || argument->buffer)
            continue;
        if (argument->mode & ARGUMENT_IS_STALE)
            lose(work, "the meaning of scalars that are addresses in the recorded process");
        if (argument->scalar.size > sizeof(uint64_t))
            lose(work, "all but the first 8 bytes of longer scalars");
        json_begin_object(NULL);
        json_count("argidx", i);
        json_text("type", "int");
        json_count("value", cursor_uint(&(struct cursor){argument->scalar.data,
                                                         argument->scalar.size, false},
                                        min_u64(argument->scalar.size, sizeof(uint64_t))));
        json_end_object();
    }
    json_end_array();
    json_begin_array("arguments");
    for (size_t i = 0; i < count; i++) {
        if (!is_exported(&bindings[i]))
            continue;
        write_argument(bindings[i].argument, view_of(work, &bindings[i])->item);
        json_text("type", "inout");
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

static uint64_t mix(uint64_t key, uint64_t a, uint64_t b)
{
    return checksum_of((uint64_t[]){key, a, b}, 3 * sizeof key);
}

/* `key` stands for its place: XRT ties a run to the list that it is in. */
static bool take_run(struct framing *work, const struct frame *frame, const struct object *run,
                     uint64_t key, struct range bindings, uint64_t *item)
{
    struct contents *contents = &work->exporter->contents;
    const struct binding *first =
        range_is_empty(bindings) ? NULL : frame->bindings + bindings.start;
    size_t count = range_size(bindings);
    uint64_t kernel;
    if (!setup_write_kernel(work->exporter, run ? run->id : 0, &kernel))
        return false;
    invariant(run);
    for (size_t i = 0; i < count; i++) {
        if (first[i].argument == SCRATCHPAD_ARGUMENT)
            lose(work, "the runs' scratchpads: the frames that read them may differ");
        if (first[i].argument == INDIRECT_ARGUMENT)
            lose(work,
                 "the buffers whose addresses are stored in others: those addresses are stale");
        if (is_exported(&first[i]) && !refresh(work, frame->number, &first[i]))
            return false;
        key = mix(key, first[i].argument,
                  is_exported(&first[i]) ? view_of(work, &first[i])->item : 0);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_exported(&first[i]) ||
            !provenance_may_write(&contents->provenance, frame, bindings.start + i))
            continue;
        memory_map_set(&work->changes, first[i].memory, first[i].range,
                       &(struct change){++work->change_count, view_of(work, &first[i])});
        memory_map_set(&work->unseen, first[i].memory, first[i].range, &(bool){true});
    }
    for (size_t i = 0; i < run->argument_count; i++)
        key = mix(key, run->arguments[i].is_set,
                  checksum_of(run->arguments[i].scalar.data, run->arguments[i].scalar.size));
    if ((*item = (uintptr_t)idmap_get(&work->runs, key)))
        return true;
    *item = exporter_begin_item(work->exporter, RUNS);
    require_memory(idmap_put(&work->runs, key, (void *)(uintptr_t)*item));
    write_run(work, run, kernel, first, count);
    return true;
}

static void close_frame(struct framing *work)
{
    if (!work->is_frame_open)
        return;
    json_end_array();
    json_end_object();
    work->is_frame_open = false;
}

static void open_frame(struct framing *work, const struct frame *frame)
{
    uint64_t item = exporter_begin_item(work->exporter, FRAMES);
    require_memory(idmap_put(&work->flights, frame->number, (void *)(uintptr_t)item));
    json_text("tid", THREAD_NAME);
    json_begin_array("runs");
    for (size_t run = 0, i = 0; run < frame->run_count; run++) {
        json_begin_object(NULL);
        json_text("run", exporter_name(RUNS, work->run_items[run]).text);
        json_begin_array("arguments");
        for (; i < work->filling_count && work->fillings[i].run == run; i++) {
            write_argument(work->fillings[i].argument, work->fillings[i].buffer);
            json_text("fnm", artifact_name(work->fillings[i].file).text);
            json_end_object();
        }
        json_end_array();
        json_end_object();
    }
    json_end_array();
    json_begin_array("waits");
    work->is_frame_open = true;
}

static bool take_start(struct framing *work, const struct step *step)
{
    const struct frame *frame = step->frame;
    struct contents *contents = &work->exporter->contents;
    if (frame->run_count == 0 ||
        frame_set_has(&contents->provenance.refused_frames, frame->number)) {
        lose(work,
             frame->run_count ? "the frames that XRT refused to start" : "the empty runlists");
        return true;
    }
    if (work->thread && work->thread != frame->thread)
        lose(work, "the threads: one starts all the frames, in their recorded order");
    work->thread = frame->thread;
    close_frame(work);
    free(work->fillings);
    work->fillings = NULL;
    work->filling_count = 0;
    work->run_items = xrealloc(work->run_items, frame->run_count, sizeof *work->run_items);
    uint64_t key = mix(checksum_of(step->object->runs, step->object->run_count * sizeof(uint64_t)),
                       step->object->id, 0);
    struct range bindings = {0};
    for (size_t i = 0; i < frame->run_count; i++) {
        for (bindings.start = bindings.end;
             bindings.end < frame->binding_count && frame->bindings[bindings.end].run == i;)
            bindings.end++;
        if (!take_run(work, frame, model_run(&contents->walk.model, step->object, i), key + i,
                      bindings, &work->run_items[i]))
            return fail_in(work->exporter->error, "frame %" PRIu64, frame->number);
    }
    open_frame(work, frame);
    return true;
}

static void take_ending(struct framing *work, const struct frame *frame)
{
    uint64_t item = (uintptr_t)idmap_remove(&work->flights, frame->number);
    if (item)
        json_text(NULL, exporter_name(FRAMES, item).text);
    if (frame->state != STATE_COMPLETED)
        lose(work, "the aborts, and how frames ended: xrt-replay stops at one that fails");
}

static void follow_bytes(struct framing *work, const struct step *step)
{
    const struct event *event = &step->event;
    if (reaches_device(step) || event->kind == EVENT_COPY)
        memory_map_set(&work->changes, memory_of(step), step->range,
                       &(struct change){.count = ++work->change_count});
    if (reaches_device(step) || shows_results(step))
        memory_map_set(&work->unseen, memory_of(step), step->range, NULL);
    if (event->kind == EVENT_COPY)
        memory_map_copy(&work->unseen, memory_of(step), step->range,
                        memory_map_of(&work->unseen, step->other->memory->id),
                        step->other->range.start + event->value, NULL);
    if (event->kind == EVENT_DESTROY) {
        memory_map_forget(&work->changes, event->object);
        memory_map_forget(&work->unseen, event->object);
    }
}

static bool take_step(struct framing *work, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_START)
        return take_start(work, step);
    contents_follow(&work->exporter->contents, step);
    if (event->kind == EVENT_WAIT && step->frame && step->frame->state)
        take_ending(work, step->frame);
    follow_bytes(work, step);
    if ((event->kind == EVENT_SET_SCALAR || event->kind == EVENT_SET_BUFFER) &&
        (event->mode & ARGUMENT_IS_UPDATE))
        lose(work, "the updates of a running kernel's arguments");
    return setup_follow(work->exporter, step);
}

static bool export_process(struct exporter *exporter, const struct accel_process *process)
{
    struct framing work = {exporter, .changes.value_size = sizeof(struct change),
                           .unseen.value_size = sizeof(bool)};
    struct walk *walk = &exporter->contents.walk;
    bool ok = true;
    contents_open(&exporter->contents, exporter->request->recording, process);
    for (struct step step; ok && walk_next(walk, &step) && !walk->model.has_lost_events;) {
        ok = take_step(&work, &step);
        progress_show("writing frames", exporter->counts[FRAMES],
                      exporter->request->survey->frames);
    }
    progress_clear();
    close_frame(&work);
    setup_write_contexts(exporter);
    contents_close(&exporter->contents);
    struct idmap *maps[] = {&exporter->setups, &exporter->xclbins, &work.views, &work.runs,
                            &work.flights};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_free(maps[i]);
    pool_free(&exporter->pool);
    memory_map_free(&work.changes);
    memory_map_free(&work.unseen);
    free(work.run_items);
    free(work.fillings);
    return ok;
}

static bool join_sections(struct exporter *work, FILE *stream)
{
    fputs("{\"version\": \"1.0\",\n\"resources\": {\n", stream);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (!file_rewind_temporary(work->sections[section], work->error))
            return false;
        fprintf(stream, "%s\"%s\": [",
                section == FRAMES ? "},\n\"execution\": {\"threads\": [\"" THREAD_NAME "\"],\n"
                : section         ? ",\n"
                                  : "",
                sections[section].key);
        char text[BUFSIZ];
        for (size_t size; (size = fread(text, 1, sizeof text, work->sections[section])) > 0;)
            fwrite(text, 1, size, stream);
        fputs("\n]", stream);
    }
    fputs("}}\n", stream);
    return true;
}

bool replay_json_export(const struct replay_json_export *request, FILE *stream, struct error *error)
{
    struct exporter work = {
        request, error,
        .artifacts = {request->folder, .blobs = blob_reader_open(request->recording)}};
    bool ok = true;
    for (size_t i = 0; ok && i < SECTION_COUNT; i++)
        ok = (work.sections[i] = file_temporary_stream(error));
    messages_add(request->losses, "the times, and the results to verify against");
    if (request->survey->inventory.device_count > 1)
        messages_add(request->losses, "the devices: xrt-replay uses the first for all");
    for (size_t i = 0; ok && i < request->survey->process_count; i++)
        if (!request->pid ||
            request->pid == stream_number(request->survey->processes[i].stream, NOTE_PID))
            ok = export_process(&work, &request->survey->processes[i]);
    ok = ok &&
         (work.counts[FRAMES] || fail(error, "there is no frame that xrt-replay could run")) &&
         join_sections(&work, stream);
    artifacts_close(&work.artifacts, ok);
    blob_reader_close(work.artifacts.blobs);
    for (size_t i = 0; i < SECTION_COUNT && work.sections[i]; i++)
        fclose(work.sections[i]);
    return ok;
}
