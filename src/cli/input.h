/* What every reading command starts from: its files, added up, with all that they lack. */
#pragma once

#include "accel/survey.h"
#include "base/findings.h"
#include "cli/format_option.h"
#include "fabric/survey.h"
#include "io/findings.h"

#define SUMMARY_INDENT "           "

struct input {
    char **paths; /* of all its files */
    size_t path_count;
    struct recording recording; /* those that are recordings */
    struct input_log {
        const char *path;
        const struct stream *carrier; /* if it is within a recording */
    } * logs;
    size_t log_count;
    uint64_t size;
    FILE *imports; /* other tools' traces and captures, or a cut, as a recording */

    struct fabric_survey fabric;
    struct accel_survey accel;
    struct io_survey storage; /* once input_survey_storage has run */
    struct io_findings storage_findings;
    struct messages gaps, left_out;
};

/* The last rows of a command that reads cycles. */
// clang-format off
#define WAVEFORM_OPTIONS                                                                           \
    {"clock", 0, "SIGNAL", "of a waveform; !SIGNAL for its falling edge", NULL},                   \
    {"reset", 0, "SIGNAL", "of a waveform; !SIGNAL if it is active low; or none", NULL},           \
    {"scope", 0, "MODULE", "only this part of a waveform", NULL},                                  \
    {"depth", 0, "N", "only so many levels of modules below that", NULL},                          \
    {"channels", 0, "FILE", "a map of a waveform's handshakes", NULL}
#define CUT_OPTIONS                                                                                \
    {"frames", 0, "A-B", "only these frames, with what they need", NULL},                          \
    {"prelude", 0, "full|chain|short", "which earlier frames they need; by default, auto", NULL}
// clang-format on

enum {
    CUT_OPTION_COUNT = 2,
};

/* A folder stands for the files below it that are named as a format's are. */
bool input_open(struct input *input, const struct arguments *arguments, char *const paths[],
                enum survey_depth depth, struct error *error);
/* Checks a chunk only when it is read, so as to reach any part of a large file at once. */
bool input_open_lazily(struct input *input, const struct arguments *arguments, char *const paths[],
                       struct error *error);
/* Puts a window of frames in the place of all else, if the CUT_OPTIONS from `first` on ask for one.
 */
bool input_cut(struct input *input, const struct arguments *arguments, size_t first,
               struct error *error);
/* Returns `status`, or EXIT_ANSWER_IS_NO in place of EXIT_FINE if the input is damaged. */
int input_close(struct input *input, int status);

/* Storage is read a job at a time: first the recordings' jobs, then the logs. A job that cannot be
 * opened is added to the damage. Closing one adds its gaps to the others. */
size_t input_job_count(const struct input *input);
bool input_open_job(struct input *input, size_t number, struct io_job *job);
void input_close_job(struct input *input, struct io_job *job);
/* A descriptor of the log's bytes, or -1. */
int input_open_log(struct input *input, const struct input_log *log, struct error *error);

struct storage_visitor {
    void (*take_job)(struct io_job *job, size_t number,
                     void *context); /* after it has been surveyed */
    file_taker *take_file;
    void *context;
    bool needs_no_sums; /* then only recordings are surveyed, for their gaps */
    bool needs_findings;
};

void input_survey_storage(struct input *input, const struct storage_visitor *visitor);
/* Reads the surveyed jobs once more, until `take` fails. */
bool input_revisit_jobs(struct input *input,
                        bool (*take)(struct io_job *job, size_t number, void *context),
                        void *context);

/* Fails, saying why, if no frames were recorded. */
bool input_require_frames(const struct input *input, struct error *error);
bool input_require_cycles(const struct input *input, struct error *error);
/* Of all the layers. */
struct findings input_findings(const struct input *input);
/* Fails if writing `path` would replace one of the files being read. */
bool input_allows_output(const struct input *input, const char *path, struct error *error);

/* The damage and the gaps: as part of the results; or on standard error, beside them. */
void input_print_flaws(const struct input *input, enum format format);
void input_warn_of_flaws(const struct input *input);

/* A line of a summary: a heading, then text that may come from a recording. */
PRINTF_LIKE(2) void print_line(const char *heading, const char *format, ...);
