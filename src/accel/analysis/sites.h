/* Where in the program XRT's starts and transfers were made. */
#pragma once

#include "stacks/read/site_sums.h"

struct xrt_sites {
    struct site_sum *of[XRT_SITE_KINDS]; /* lists, scaled to the counts */
    struct stack_set stacks;
};

/* Of one job, or with NO_JOB of all. */
void xrt_sites_read(struct xrt_sites *sites, struct recording *recording, size_t job);
/* The site with most of the time in calls of these kinds, a bit for each; or NULL. With `is_sure`,
 * only if no other was seen. The caller frees it. */
char *xrt_busiest_site(const struct xrt_sites *sites, unsigned kinds, bool is_sure);
void xrt_sites_free(struct xrt_sites *sites);
