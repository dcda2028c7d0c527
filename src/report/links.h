/* What leads to the page's files: the processes that used them, and the findings that count them.
 */
#pragma once

#include "report/files.h"
#include "storage/findings/findings.h"

struct links {
    struct top_k uses;
    const struct io_findings *findings;
    struct blamed_rows *evidence; /* for each of their cases */
};

void links_begin(struct links *links, const struct io_findings *findings);
/* After the table has had the job. */
void links_add_job(struct links *links, struct file_table *table, const struct io_job *job,
                   size_t number);
/* Each writes a member of the open JSON object. */
void links_write_uses(struct links *links);
void links_write_evidence(const struct links *links);
void links_free(struct links *links);
