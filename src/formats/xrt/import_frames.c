/* A capture's frames, in the order of the file, which is that of their starts. */
#include "base/app/alloc.h"
#include "formats/xrt/importer.h"

#include <stdlib.h>

enum {
    LONGEST_WRITE = 1 << 30,
};

struct framing {
    struct importer *importer;
    uint64_t count;
    struct idmap numbers; /* 1 + the frame, by its name */
    struct idmap flights; /* the run or list, by that */
    struct idmap awaited; /* names that were waited for on one thread before another started them */
    struct idmap lists;
    struct resource **runs; /* of the frame at hand */
};

static const struct cursor no_tail;

static void wait_for(struct framing *work, struct resource *started)
{
    if (!started || !started->flight)
        return;
    importer_add(
        work->importer,
        (struct event){EVENT_WAIT, .object = started->id, .mode = WAIT_THROWING, STATE_COMPLETED},
        no_tail);
    idmap_remove(&work->flights, started->flight);
    started->flight = 0;
}

static bool name_file(struct framing *work, const struct resource *buffer, const char *name,
                      struct error *error)
{
    char path[PATH_MAX];
    if (!importer_locate_data(work->importer, name, buffer->size, path, error))
        return false;
    importer_add(work->importer,
                 (struct event){EVENT_WRITE, .object = buffer->id, .size = buffer->size,
                                DATA_RESTORED | DATA_IS_OMITTED | DATA_IS_IN_FILE},
                 cursor_over(path, strlen(path) + 1));
    return true;
}

static bool store_file(struct framing *work, const struct resource *buffer, const char *name,
                       struct error *error)
{
    struct blob blob;
    if (!importer_store_data(work->importer, name, buffer->size, &blob, error))
        return false;
    while (blob.size > 0) {
        const struct blob piece = blob;
        for (struct block block;
             piece.size - blob.size < LONGEST_WRITE && blob_next(&blob, &block);)
            continue;
        importer_add(work->importer,
                     (struct event){EVENT_WRITE, .object = buffer->id,
                                    .offset = buffer->size - piece.size, piece.size - blob.size,
                                    DATA_RESTORED},
                     cursor_over(piece.reference.at, piece.reference.left - blob.reference.left));
    }
    return true;
}

static bool fill_buffer(struct framing *work, yajl_val item, struct error *error)
{
    struct resource *buffer = importer_find(work->importer, "bo", item, error);
    const char *name = json_string_at(item, "fnm");
    uint64_t key = importer_key("file", name);
    if (!buffer)
        return false;
    if (buffer->filled_in == work->count + 1)
        return buffer->filling == key ||
               fail(error, "it gives bo \"%s\" two files", json_string_at(item, "bo"));
    buffer->filled_in = work->count + 1;
    buffer->filling = key;
    return (importer_leaves_in_file(buffer->size) ? name_file : store_file)(work, buffer, name,
                                                                            error) ||
           fail_in(error, "bo \"%s\"", json_string_at(item, "bo"));
}

/* Frames of the same runs share a list. */
static struct resource *list_of(struct framing *work, size_t count)
{
    uint64_t key = checksum_of(work->runs, count * sizeof(struct resource *));
    struct resource *list = idmap_get(&work->lists, key);
    if (list)
        return list;
    list = importer_make(work->importer);
    require_memory(idmap_put(&work->lists, key, list));
    importer_add(work->importer,
                 (struct event){EVENT_RUNLIST, .object = list->id, work->runs[0]->context},
                 no_tail);
    for (size_t i = 0; i < count; i++)
        importer_add(work->importer,
                     (struct event){EVENT_LIST_ADD, .object = list->id, work->runs[i]->id},
                     no_tail);
    return list;
}

static bool start_frame(struct framing *work, yajl_val runs, struct error *error)
{
    size_t count = json_length(runs);
    if (count == 0)
        return fail(error, "it has no runs");
    work->runs = xrealloc(work->runs, count, sizeof(struct resource *));
    for (size_t i = 0; i < count; i++) {
        if (!(work->runs[i] = importer_find(work->importer, "run", json_item(runs, i), error)))
            return false;
        wait_for(work, work->runs[i]->work); /* XRT's capture misses polls */
    }
    for (size_t i = 0; i < count; i++) {
        yajl_val fillings = json_member(json_item(runs, i), "arguments");
        for (size_t k = 0; k < json_length(fillings); k++)
            if (!fill_buffer(work, json_item(fillings, k), error))
                return false;
    }
    struct resource *started = count > 1 ? list_of(work, count) : work->runs[0];
    for (size_t i = 0; i < count; i++)
        work->runs[i]->work = started;
    importer_add(work->importer,
                 (struct event){EVENT_START, .object = started->id, .value = work->count}, no_tail);
    started->flight = ++work->count;
    require_memory(idmap_put(&work->flights, started->flight, started));
    return true;
}

static void wait_for_name(struct framing *work, const char *name)
{
    uint64_t key = importer_key("frame", name), flight = (uintptr_t)idmap_get(&work->numbers, key);
    if (flight)
        wait_for(work, idmap_get(&work->flights, flight));
    else if (!idmap_get(&work->awaited, key))
        require_memory(
            idmap_put(&work->awaited, key, pool_copy(&work->importer->pool, name, strlen(name))));
}

static bool take_frame(yajl_val item, void *context, struct error *error)
{
    struct framing *work = context;
    const char *name = json_string_at(item, "name");
    uint64_t key = importer_key("frame", name);
    if (!*name || idmap_get(&work->numbers, key))
        return fail(error, *name ? "a second frame is named \"%s\"" : "a frame has no name%s",
                    name);
    importer_become(work->importer, json_string_at(item, "tid"));
    if (!start_frame(work, json_member(item, "runs"), error))
        return fail_in(error, "frame \"%s\"", name);
    require_memory(idmap_put(&work->numbers, key, (void *)(uintptr_t)work->count));
    if (idmap_remove(&work->awaited, key))
        wait_for_name(work, name);
    yajl_val waits = json_member(item, "waits");
    for (size_t i = 0; i < json_length(waits); i++)
        wait_for_name(work, YAJL_GET_STRING(json_item(waits, i)) ?: "");
    return true;
}

bool import_frames(struct importer *importer, struct error *error)
{
    struct framing work = {.importer = importer};
    bool ok = json_lists_each(&importer->json, "execution", "frames", take_frame, &work, error);
    const char *unknown = idmap_next(&work.awaited, &(size_t){0});
    if (ok && unknown)
        error_set(error, "%s: a frame waits for \"%s\", and no frame has that name",
                  importer->json.path, unknown);
    for (uint64_t flight = 1; work.flights.count > 0; flight++)
        wait_for(&work, idmap_get(&work.flights, flight));
    idmap_free(&work.numbers);
    idmap_free(&work.flights);
    idmap_free(&work.awaited);
    idmap_free(&work.lists);
    free(work.runs);
    return ok && !unknown;
}
