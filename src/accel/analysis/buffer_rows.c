#include "accel/analysis/buffer_rows.h"

#include "accel/analysis/contents.h"
#include "base/app/alloc.h"
#include "base/app/pool.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_REMEMBERED = 1 << 16,
};

struct listing {
    struct contents contents;
    struct blob_reader *blobs;
    struct range frames;
    const struct typing *typing;
    bound_row_taker *take;
    void *context;
    bool wants_more;
    struct bound_row result; /* which may still grow, if it has a kernel */
    /* Weights are read once: a digest holds until its memory changes. */
    struct idmap changed_at, digests;
    struct pool pool;
};

struct digesting {
    struct buffer_digest digest;
    struct running_checksum *checksum;
    const struct number_type *type;
    uint8_t partial[8];
    size_t partial_size;
};

static void add_number(struct digesting *work, const uint8_t *bytes)
{
    struct buffer_digest *digest = &work->digest;
    long double value = number_at(work->type, bytes);
    if (isnan(value)) {
        digest->nans++;
        return;
    }
    digest->least = digest->numbers && digest->least < value ? digest->least : value;
    digest->most = digest->numbers++ && digest->most > value ? digest->most : value;
}

static void add_bytes(void *context, const uint8_t *bytes, size_t size)
{
    struct digesting *work = context;
    checksum_add(work->checksum, bytes, size);
    for (size_t step; work->type && size > 0; bytes += step, size -= step) {
        step = min_u64(work->type->size - work->partial_size, size);
        if (step < work->type->size)
            memcpy(work->partial + work->partial_size, bytes, step);
        work->partial_size = (work->partial_size + step) % work->type->size;
        if (work->partial_size == 0)
            add_number(work, step < work->type->size ? work->partial : bytes);
    }
}

static bool is_observed(const struct spans *spans, struct range rest)
{
    for (struct span piece; spans_next(spans, &rest, &piece);)
        if (!piece.value)
            return false;
    return true;
}

static struct buffer_digest read_digest(struct listing *work, const struct bound_row *row)
{
    const struct spans *spans = memory_map_of(&work->contents.device, row->binding.memory);
    if (!is_observed(spans, row->binding.range))
        return (struct buffer_digest){0};
    struct digesting digesting = {.checksum = checksum_begin(), row->type};
    struct error error;
    require_memory(digesting.checksum);
    digesting.digest.is_known =
        contents_read(spans, row->binding.range, work->blobs, add_bytes, &digesting, &error);
    digesting.digest.checksum = checksum_end(digesting.checksum);
    if (!digesting.digest.is_known)
        messages_add(&work->contents.walk.recording->damage, "%s", error.text);
    return digesting.digest.is_known ? digesting.digest : (struct buffer_digest){0};
}

static struct buffer_digest digest_of(struct listing *work, const struct bound_row *row)
{
    const struct binding *binding = &row->binding;
    if (contents_are_computed(&work->contents, binding->memory, binding->range))
        return (struct buffer_digest){0};
    const uint64_t identity[] = {binding->memory, binding->range.start, binding->range.end,
                                 (uintptr_t)row->type,
                                 (uintptr_t)idmap_get(&work->changed_at, binding->memory)};
    uint64_t key = checksum_of(identity, sizeof identity);
    struct buffer_digest digest;
    const void *known = idmap_get(&work->digests, key);
    if (known)
        return *(struct buffer_digest *)memcpy(&digest, known, sizeof digest);
    if (work->digests.count == MOST_REMEMBERED) {
        idmap_free(&work->digests);
        pool_free(&work->pool);
    }
    digest = read_digest(work, row);
    require_memory(idmap_put(&work->digests, key, pool_copy(&work->pool, &digest, sizeof digest)));
    return digest;
}

static void give(struct listing *work, struct bound_row row)
{
    if (!row.binding.kernel || !work->wants_more || row.frame < work->frames.start ||
        row.frame >= work->frames.end)
        return;
    row.type = typing_find(work->typing, row.binding.kernel, row.binding.argument);
    row.type = row.type && row.offset % row.type->size == 0 ? row.type : NULL;
    row.digest = digest_of(work, &row);
    work->wants_more = work->take(&row, work->context);
}

static void give_result(struct listing *work)
{
    give(work, work->result);
    work->result.binding.kernel = NULL;
}

/* A long readback is several events. */
static void gather_results(struct listing *work, const struct step *step)
{
    struct range rest = step->range;
    struct bound_row *row = &work->result;
    for (struct result result;
         provenance_next_result(&work->contents.provenance, step, &rest, &result);) {
        const struct claim *claim = &result.claim;
        if (row->binding.kernel && row->frame == claim->frame && row->binding.run == claim->run &&
            row->binding.argument == claim->argument && row->binding.memory == memory_of(step) &&
            row->binding.range.end == result.range.start) {
            row->binding.range.end = result.range.end;
            continue;
        }
        give_result(work);
        *row = (struct bound_row){
            claim->frame,
            {claim->kernel, claim->run, claim->argument, memory_of(step), result.range},
            result.range.start - claim->origin,
            .is_result = true};
    }
}

static void take_start(struct listing *work, const struct frame *frame)
{
    for (size_t first = 0, end = 0; first < frame->binding_count; first = end) {
        for (; end < frame->binding_count && frame->bindings[end].run == frame->bindings[first].run;
             end++)
            give(work, (struct bound_row){frame->number, .binding = frame->bindings[end]});
        for (size_t i = first; i < end; i++)
            contents_follow_binding(&work->contents, frame->number, &frame->bindings[i]);
    }
}

static void take_step(struct listing *work, const struct step *step)
{
    if (!shows_results(step))
        give_result(work);
    if (step->event.kind == EVENT_START)
        take_start(work, step->frame);
    else
        contents_follow(&work->contents, step);
    if (reaches_device(step) || shows_results(step) || step->event.kind == EVENT_COPY)
        require_memory(idmap_put(&work->changed_at, memory_of(step),
                                 (void *)(uintptr_t)work->contents.walk.event_count));
    if (step->event.kind == EVENT_DESTROY)
        idmap_remove(&work->changed_at, step->event.object);
    if (shows_results(step))
        gather_results(work, step);
    provenance_apply(&work->contents.provenance, step);
}

void buffer_rows(struct recording *recording, const struct accel_process *process,
                 struct range frames, const struct typing *typing, bound_row_taker *take,
                 void *context)
{
    struct listing work = {
        .blobs = blob_reader_open(recording), frames, typing, take, context, .wants_more = true};
    struct walk *walk = &work.contents.walk;
    contents_open(&work.contents, recording, process);
    for (struct step step;
         work.wants_more && walk_next(walk, &step) && !walk->model.has_lost_events;)
        take_step(&work, &step);
    give_result(&work);
    contents_close(&work.contents);
    blob_reader_close(work.blobs);
    idmap_free(&work.changed_at);
    idmap_free(&work.digests);
    pool_free(&work.pool);
}
