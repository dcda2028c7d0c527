/* A command is a table row: its help, its options and the function that runs it. */
#pragma once

#include "base/app/messages.h"
#include "base/range.h"

#include <stddef.h>
#include <stdint.h>

enum exit_status {
    EXIT_FINE = 0,
    EXIT_ANSWER_IS_NO = 1,
    EXIT_NOT_DONE = 2,
};

enum {
    MAX_OPTIONS = 40,
};

struct option_row {
    const char *name;
    char letter;
    const char *value; /* what help calls the value; NULL for a flag */
    const char *help;
    const char *variable; /* the environment variable that stands in for it, if any */
};

/* The last row of every command that writes files. */
// clang-format off
#define FORCE_OPTION {"force", 0, NULL, "replace a file of another kind, though never an input", NULL}
// clang-format on

struct arguments {
    const struct command *command;
    const char *values[MAX_OPTIONS]; /* by option: NULL if absent, "" for a flag that is present */
    struct given_option {
        size_t option;
        const char *value;
    } * given; /* on the command line, in order, for options that may repeat */
    size_t given_count;
    char **words;    /* the whole command line as it was typed, and NULL */
    char **operands; /* ends with NULL */
    size_t operand_count;
};

struct command {
    const char *name, *usage, *summary, *example;
    struct option_row options[MAX_OPTIONS];
    const char *required_operand; /* what to call the first operand when it is missing */
    bool operands_are_a_command;  /* options end at the first operand */
    int (*run)(const struct arguments *arguments);
    bool has_own_time; /* its --time is no selection of storage calls */
    bool is_a_program; /* weft runs it when started under its name */
};

size_t count_options(const struct command *command);
/* In a list that ends with NULL; or NULL. */
void print_help(const struct command *command);

const struct command *command_called(const struct command *const list[], const char *name);

/* Parses the arguments after the command's name and runs it, or prints its help. */
int command_main(const struct command *command, int argc, char **argv);

/* NULL if it is absent, or the command has none of that name. */
const char *option_called(const struct arguments *arguments, const char *name);
/* Reads an option as a whole number, leaving `*value` alone if it is absent. */
bool option_count(const struct arguments *arguments, size_t option, uint64_t *value,
                  struct error *error);
/* The same, for "A-B". */
bool option_window(const struct arguments *arguments, size_t option, struct range *window,
                   struct error *error);
/* Reads an option as an index into `choices`, which ends with NULL. Letter case is ignored. */
bool option_choice(const struct arguments *arguments, size_t option, const char *const choices[],
                   size_t *index, struct error *error);

/* Prints "weft: MESSAGE" to standard error. */
PRINTF_LIKE(1) void complain(const char *format, ...);
void complain_of_each(const char *prefix, const struct messages *messages);
/* Complains of the error and returns EXIT_NOT_DONE. */
int give_up(const struct error *error);
