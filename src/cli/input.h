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
    struct recording recording;
    struct accel_survey accel;
    struct messages gaps;

    bool has_storage;
    struct io_job io;
    struct io_survey storage;
};

/* Each reads the option above it. */
bool option_result_format(const struct arguments *arguments, size_t option, enum format *format,
                          struct error *error);
bool option_table_format(const struct arguments *arguments, size_t option, enum format *format,
                         struct error *error);

bool input_open(struct input *input, char *const paths[], enum survey_depth depth,
                struct error *error);
/* Reads the storage layer too, whose gaps then join the others. */
void input_read_storage(struct input *input);
/* Returns `status`, or EXIT_ANSWER_IS_NO in place of EXIT_FINE if the input is damaged. */
int input_close(struct input *input, int status);

/* Fails, saying why, if no frames were recorded. */
bool input_require_frames(const struct input *input, struct error *error);
/* Fails if writing `path` would replace one of the files being read. */
bool input_allows_output(const struct input *input, const char *path, struct error *error);

/* The damage and the gaps: as part of the results; or on standard error, beside them. */
void input_print_flaws(const struct input *input, enum format format);
void input_warn_of_flaws(const struct input *input);

/* A line of a summary: a heading, then text that may come from a recording. */
PRINTF_LIKE(2) void print_line(const char *heading, const char *format, ...);
