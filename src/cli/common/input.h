/* A command's input: its options, and how its flaws are shown. */
#pragma once

#include "cli/common/format_option.h"
#include "input/input.h"

#define SUMMARY_INDENT "           "

/* The last rows of a command that reads cycles. */
// clang-format off
#define WAVEFORM_OPTIONS                                                                           \
    {"clock", 0, "SIGNAL", "of a waveform; !SIGNAL for its falling edge; or none", NULL},          \
    {"reset", 0, "SIGNAL", "of a waveform; !SIGNAL if it is active low; or none", NULL},           \
    {"scope", 0, "MODULE", "only this part of a waveform", NULL},                                  \
    {"depth", 0, "N", "only so many levels of modules below that", NULL},                          \
    {"channels", 0, "FILE", "a map of a waveform's handshakes", NULL}
#define SUBJECT_OPTIONS                                                                            \
    {"include", 0, "PATTERN", "of storage, only these paths; each of these may repeat", NULL},     \
    {"exclude", 0, "PATTERN", "not these paths", NULL},                                            \
    {"rank", 0, "N,A-B,...", "only these ranks", NULL},                                            \
    {"module", 0, "NAME,...", "only these modules, such as POSIX or MPI-IO", NULL},                \
    {"phase", 0, "NAME,...", "only during these phases, by name or pattern", NULL}
#define SELECTION_OPTIONS                                                                          \
    SUBJECT_OPTIONS,                                                                               \
    {"time", 0, "A-B", "only during this part of each job, such as 1.5s-2s", NULL}
#define CUT_OPTIONS                                                                                \
    {"frames", 0, "A-B", "only these frames, with what they need", NULL},                          \
    {"prelude", 0, "full|chain|short", "which earlier frames they need; by default, auto", NULL}
// clang-format on

enum {
    CUT_OPTION_COUNT = 2,
};

/* Reads the command's SELECTION_OPTIONS. On failure there is nothing to free. */
bool option_selection(const struct arguments *arguments, struct selection *selection,
                      struct error *error);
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

/* The damage and the gaps: as part of the results; or on standard error, beside them. */
void input_print_flaws(const struct input *input, enum format format);
void input_warn_of_flaws(const struct input *input);

/* A line of a summary: a heading, then text that may come from a recording. */
PRINTF_LIKE(2) void print_line(const char *heading, const char *format, ...);
void print_messages(const char *heading, const struct messages *messages);
