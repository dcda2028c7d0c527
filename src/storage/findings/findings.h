/* What the storage layer has to tell its user. Each job is judged alone, against its own time, and
 * what is found in the jobs of a set is added up. Zeroed is empty. */
#pragma once

#include "base/app/findings.h"
#include "storage/read/survey.h"

struct io_findings {
    struct io_case {
        const char *id, *noun, *predicate, *advice;
        uint64_t count, job_count;
        double cost, worst_cost;
        char *subject, *evidence, *source; /* of the worst file or rank */
    } * cases;
    size_t count, job_count;
    double whole; /* the jobs' durations */
};

/* A job that is being judged. Costs are nanoseconds of its duration. */
struct job_analysis {
    struct io_findings *findings;
    struct io_job *job;
    const struct io_survey *survey; /* to which it has just been added */
    double duration;
    double width; /* how many of its processes or threads ran at once, on average */
};

void io_findings_add(struct io_findings *findings, struct io_job *job,
                     const struct io_survey *survey);
void io_findings_state(const struct io_findings *found, struct findings *findings);
void io_findings_free(struct io_findings *findings);

/* Keeps a case if it is costly, and takes over its subject and evidence either way. */
void job_analysis_submit(const struct job_analysis *analysis, struct io_case found);

/* The rules that are not about single files. */
void judge_ranks(const struct job_analysis *analysis);
void judge_loaders(const struct job_analysis *analysis);
