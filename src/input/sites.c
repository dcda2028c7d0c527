#include "input/sites.h"

#include "accel/analysis/sites.h"
#include "storage/counters/datasets.h"
#include "storage/counters/objects.h"
#include "storage/read/ops.h"
#include "storage/read/sites.h"

struct listing {
    void (*take)(const struct call_site *site, void *context);
    void *context;
    size_t count;
};

static void take_storage(const struct file_site *site, void *context)
{
    struct listing *listing = context;
    struct short_text label;
    unsigned kind = site->sum.kind;
    listing->count++;
    listing->take(
        &(struct call_site){&site->sum, site->module->name,
                            !site->sum.stack           ? "calls"
                            : kind == SITE_OF_FAILURES ? "failed"
                                                       : op_kind_name(kind),
                            site->file ? file_label(site->file, site->module, &label)
                                       : "<other files>",
                            site->file ? own_share_of(site->file, site->module, kind) : 1},
        listing->context);
}

size_t visit_call_sites(struct io_job *job,
                        void (*take)(const struct call_site *site, void *context), void *context)
{
    static const char *const operations[XRT_SITE_KINDS] = {"download", "upload", "start"};
    struct listing listing = {take, context, 0};
    if (job->capture) {
        struct xrt_sites sites;
        each_site(job, take_storage, &listing);
        if (job->is_narrowed)
            return listing.count;
        xrt_sites_read(&sites, job->capture->recording, job->capture->number);
        for (size_t kind = 0; kind < XRT_SITE_KINDS; kind++)
            for (const struct site_sum *sum = sites.of[kind]; sum; sum = sum->next, listing.count++)
                take(&(struct call_site){sum, "XRT", operations[kind], NULL, 1}, context);
        xrt_sites_free(&sites);
    }
    return listing.count;
}

void each_call_site(struct io_job *job, void (*take)(const struct call_site *site, void *context),
                    void *context)
{
    if (visit_call_sites(job, take, context) == 0 && !job->is_narrowed)
        messages_add(&job->left_out, "the call sites of %s, which has no stacks", job->source);
}
