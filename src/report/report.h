/* Gathers the page's data, whose shape web/src/data.ts states. Storage is read twice: once for the
 * survey, which gives the files and the axis, and once for the rest. */
#pragma once

#include "fabric/analysis/survey.h"
#include "report/files.h"
#include "report/heat.h"
#include "report/modules.h"
#include "report/tracks.h"

struct report {
    struct range window; /* of the timeline, the frames and the files' plots */
    struct file_table files;
    struct axis axis;
    struct tracks tracks;
    struct heat_grids heat;
    struct module_views modules;
};

/* Then give each file to file_table_add. */
void report_begin(struct report *report, struct range window);
void report_after_survey(struct report *report, const struct io_survey *survey);
bool report_add_job(struct report *report, struct io_job *job, size_t number, struct error *error);
/* Writes members of the open JSON object. */
void report_write(struct report *report, const struct io_survey *storage,
                  const struct accel_survey *accel, const struct fabric_survey *fabric,
                  const struct filter *filter);
void report_free(struct report *report);
