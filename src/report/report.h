/* Gathers the page's data, whose shape web/src/data.ts states. Storage is read twice: once for the
 * survey, which gives the files and the axis, and once for the rest. */
#pragma once

#include "report/call_tree.h"
#include "report/heat.h"
#include "report/links.h"
#include "report/modules.h"
#include "report/page.h"
#include "report/tables.h"
#include "report/tracks.h"

struct report {
    struct input *input;
    struct range window; /* of the timeline, the frames and the files' plots */
    struct messages storage_gaps;
    struct page_tables tables;
    struct call_tree calls;
    struct file_table files;
    struct links links;
    struct axis axis;
    struct tracks tracks;
    struct heat_grids heat;
    struct module_views modules;
    struct error error;
};

/* Free it whether this fails or not. */
bool report_gather(struct report *report, struct input *input, struct range window,
                   struct error *error);
/* Leaves the object of the page's last part open. */
void report_write(struct report *report, struct page *page, const struct filter *filter);
void report_free(struct report *report);
