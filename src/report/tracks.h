/* The page's timeline. Beyond a budget, the fullest tracks merge neighbouring short intervals, so
 * the long and the rare ones stay as they are. */
#pragma once

#include "report/names.h"
#include "timeline/intervals.h"

struct tracks {
    const struct axis *axis;
    struct range window;
    uint64_t ranks_per_row;

    struct track **items, *latest;
    size_t count, mark_count;
    uint64_t interval_count;
    struct idmap by_key, threads_by_rank;
    struct names names;
    const struct job_file *latest_file;
    const struct module *latest_module;
    uint32_t latest_file_name, op_names[OP_KIND_COUNT];
    size_t latest_job;
};

void tracks_begin(struct tracks *tracks, const struct axis *axis, struct range window);
void tracks_add(struct tracks *tracks, const struct interval *interval);
void tracks_write(struct tracks *tracks, const char *key);
void tracks_free(struct tracks *tracks);
