#include "accel/analysis/sites.h"

#include "accel/record/event.h"
#include "base/app/alloc.h"
#include "store/read/rows.h"

struct reading {
    struct xrt_sites *sites;
    const struct stream *stream;
    struct site_sum totals[XRT_SITE_KINDS];
    struct idmap known;
};

static bool take_row(const uint64_t fields[], struct cursor tail, void *context)
{
    (void)tail;
    struct reading *reading = context;
    struct xrt_sites *sites = reading->sites;
    uint64_t kind = fields[SITE_KIND];
    if (fields[SITE_API] != SITE_OF_XRT || kind >= XRT_SITE_KINDS)
        return true;
    const struct stack *stack = stack_set_find(&sites->stacks, reading->stream, fields[SITE_STACK]);
    uint64_t key = (uintptr_t)stack + kind;
    struct site_sum *sum =
        fields[SITE_STACK] ? idmap_get(&reading->known, key) : &reading->totals[kind];
    if (!sum) {
        require_memory(
            idmap_put(&reading->known, key, sum = pool_take(&sites->stacks.pool, sizeof *sum)));
        *sum = (struct site_sum){stack, (unsigned)kind, .next = sites->of[kind]};
        sites->of[kind] = sum;
    }
    site_sum_add(sum, fields);
    return true;
}

static bool has_events(const struct stream *stream)
{
    for (size_t i = 0; i < stream->chunk_count; i++)
        if (stream->chunks[i].header.kind == CHUNK_ACCEL_EVENTS)
            return true;
    return false;
}

void xrt_sites_read(struct xrt_sites *sites, struct recording *recording, size_t job)
{
    *sites = (struct xrt_sites){.stacks.recording = recording};
    struct reading reading = {.sites = sites};
    for (size_t i = 0; i < recording->stream_count; i++) {
        reading.stream = &recording->streams[i];
        if ((job != NO_JOB && reading.stream->job != job) || !has_events(reading.stream))
            continue;
        stack_set_add(&sites->stacks, reading.stream);
        stream_each_row(recording, reading.stream, CHUNK_SITES, take_row, &reading);
    }
    stack_set_name(&sites->stacks, NAMING_LATER);
    for (unsigned kind = 0; kind < XRT_SITE_KINDS; kind++) {
        struct site_sum *total = &reading.totals[kind];
        total->kind = kind;
        if (!sites->of[kind] && total->seen[FIGURE_CALLS])
            sites->of[kind] = pool_copy(&sites->stacks.pool, total, sizeof *total);
        site_sums_scale(sites->of[kind], total->seen);
    }
    idmap_free(&reading.known);
}

char *xrt_busiest_site(const struct xrt_sites *sites, unsigned kinds, bool is_sure)
{
    struct site_poll poll = {0};
    for (unsigned kind = 0; kind < XRT_SITE_KINDS; kind++)
        for (const struct site_sum *sum = sites->of[kind]; kinds >> kind & 1 && sum;
             sum = sum->next)
            site_poll_add(&poll, sum, FIGURE_TIME);
    poll.leader = is_sure && poll.scores.count > 1 ? NULL : poll.leader;
    return site_poll_end(&poll);
}

void xrt_sites_free(struct xrt_sites *sites)
{
    stack_set_free(&sites->stacks);
}
