/* What every reading command starts from: its files, added up, with all that they lack. */
#pragma once

#include "accel/survey.h"
#include "cli/command.h"
#include "cli/table.h"
#include "io/survey.h"

#define RESULT_FORMAT_OPTION                                                                       \
    {                                                                                              \
        "format", 0, "text|json", "how to print the results", NULL                                 \
    }
#define TABLE_FORMAT_OPTION                                                                        \
    {                                                                                              \
        "format", 0, "text|json|csv", "how to print the table", NULL                               \
    }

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

    struct accel_survey accel;
    struct io_survey storage; /* once input_survey_storage has run */
    struct messages gaps, left_out;
};

/* Each reads the option above it. */
bool option_result_format(const struct arguments *arguments, size_t option, enum format *format,
                          struct error *error);
bool option_table_format(const struct arguments *arguments, size_t option, enum format *format,
                         struct error *error);

/* A folder stands for the .weft and .darshan files below it. */
bool input_open(struct input *input, char *const paths[], enum survey_depth depth,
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
};

void input_survey_storage(struct input *input, const struct storage_visitor *visitor);

/* Fails, saying why, if no frames were recorded. */
bool input_require_frames(const struct input *input, struct error *error);
/* Fails if writing `path` would replace one of the files being read. */
bool input_allows_output(const struct input *input, const char *path, struct error *error);

/* The damage and the gaps: as part of the results; or on standard error, beside them. */
void input_print_flaws(const struct input *input, enum format format);
void input_warn_of_flaws(const struct input *input);

/* A line of a summary: a heading, then text that may come from a recording. */
PRINTF_LIKE(2) void print_line(const char *heading, const char *format, ...);
