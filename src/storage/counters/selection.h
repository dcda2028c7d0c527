/* Which storage calls a reader has been asked about. Zeroed chooses all of them, and so does NULL.
 * storage/select/narrow.h applies it to a job. */
#pragma once

#include "base/containers/bytes.h"
#include "base/error.h"
#include "base/range.h"
#include "storage/counters/module_table.h"

enum criterion {
    BY_INCLUDE,
    BY_EXCLUDE,
    BY_RANK,
    BY_MODULE,
    BY_PHASE,
    BY_TIME,
    CRITERIA,

    /* As bits. */
    BY_PATHS = 1 << BY_INCLUDE | 1 << BY_EXCLUDE,
    BY_MOMENTS = 1 << BY_PHASE | 1 << BY_TIME,
    BY_ANYTHING = (1 << CRITERIA) - 1,
};

/* As the options are called. */
extern const char *const criterion_names[CRITERIA];

/* CRITERIA if there is none. */
enum criterion criterion_named(const char *name);

struct selection {
    unsigned criteria;            /* a bit for each that was given */
    struct bytes lists[CRITERIA]; /* all the values of each, as one text */
    struct range *ranks;          /* in the order of their starts */
    size_t rank_count;
    struct range time;
    struct bytes options; /* "--rank 0 --time 1-2" */
};

bool selection_add(struct selection *selection, enum criterion criterion, const char *value,
                   struct error *error);
void selection_free(struct selection *selection);

static inline bool selects_by(const struct selection *selection, unsigned criteria)
{
    return selection && selection->criteria & criteria;
}

/* A file may go by several names, which end with NULL. One is enough to include or exclude it. */
bool selection_has_path(const struct selection *selection, const char *const names[]);
bool selection_has_rank(const struct selection *selection, int64_t rank);
/* How many of a job's `size` ranks the ranges hold. */
uint64_t selection_count_ranks(const struct selection *selection, uint64_t size);
bool selection_has_module(const struct selection *selection, const struct module *module);
bool selection_has_phase(const struct selection *selection, const char *name);
/* In nanoseconds since the job began. */
struct range selection_time(const struct selection *selection);

/* Fails if it names a module that is not known by now. */
bool selection_check_modules(const struct selection *selection, struct error *error);

/* Adds to a list for path_matches. "./" stands for the working folder. */
void patterns_add(struct bytes *list, const char *pattern);
/* "1.5-2", "300ms-450ms", "10s-" */
bool parse_time_span(const char *text, struct range *span, struct error *error);

/* An operation belongs to its last nanosecond, so spans that meet share none. */
static inline uint64_t moment_of(uint64_t start, uint64_t end)
{
    return end - (end > start);
}
