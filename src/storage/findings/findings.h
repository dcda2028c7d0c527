/* What the storage layer has to tell its user. Each job is judged alone, against its own time, and
 * what is found in the jobs of a set is added up. Zeroed is empty. */
#pragma once

#include "base/app/findings.h"
#include "storage/counters/usage.h"
#include "storage/findings/consumers.h"
#include "store/format/hash.h"

struct io_findings {
    struct io_case {
        const char *id, *noun, *predicate;
        char *advice;
        uint64_t count, job_count;
        double cost, worst_cost;
        char *subject, *evidence, *source; /* of the worst file or rank */
        char *site;
        const char *what_if; /* the change with which a replay tries the advice; or NULL */
        /* For those who follow it up. The worst is in that job, and may be a file or a rank. */
        size_t job;
        uint64_t worst_file, rank_plus_one;
        uint64_t *files; /* all that it counts, by blame_key */
        size_t file_count;
    } * cases;
    size_t count, job_count;
    double whole;    /* the jobs' durations */
    double greatest; /* of the costs in the latest job so far */
};

/* A job that is being judged. Costs are nanoseconds of its duration. */
struct job_analysis {
    struct io_findings *findings;
    struct io_job *job;
    const struct io_survey *survey; /* to which it has just been added */
    double duration;
    double width; /* how many of its processes or threads ran at once, on average */
    struct consumers consumers;
};

/* What the rules know of a file, whatever its module. */
struct file_facts {
    const union counter_value *layout;
    uint64_t mpiio_bytes[DIRECTIONS], mpiio_calls[DIRECTIONS], collective_calls[DIRECTIONS];
    uint32_t modules;  /* a bit for each that has the file */
    uint32_t rules;    /* likewise for each of the file rules that blames it */
    bool is_explained; /* by a finding on its datasets, so the calls beneath are only symptoms */
};

static inline size_t number_of_job(const struct job_analysis *analysis)
{
    return analysis->survey->jobs[analysis->survey->job_count - 1].number;
}

static inline uint64_t blame_key(size_t job, const struct module *module,
                                 const struct job_file *file)
{
    return checksum_of((uint64_t[]){job, module->id, file->id}, 3 * sizeof(uint64_t));
}

void io_findings_add(struct io_findings *findings, struct io_job *job,
                     const struct io_survey *survey);
void io_findings_state(const struct io_findings *found, struct findings *findings);
void io_findings_free(struct io_findings *findings);

/* Keeps a case if it is costly, and takes over its texts either way. */
void job_analysis_submit(const struct job_analysis *analysis, struct io_case found);
/* Counts a file in the case. If that is its worst so far, clears its texts for the caller to set.
 */
bool io_case_blame(struct io_case *found, const struct job_analysis *analysis,
                   const struct file_usage *usage, double cost);

/* One for each of the job's files, which the caller frees. */
struct file_facts *gather_file_facts(const struct io_job *job);

/* The rules, in the order in which they must run. */
void judge_datasets(const struct job_analysis *analysis, struct file_facts facts[]);
void judge_upkeep(const struct job_analysis *analysis, struct file_facts facts[]);
void judge_files(const struct job_analysis *analysis, struct file_facts facts[], double io_time);
void judge_ranks(const struct job_analysis *analysis);
void judge_loaders(const struct job_analysis *analysis);
