#include "cli/common/command.h"

#include "base/app/alloc.h"
#include "base/app/files/overwrite.h"
#include "base/app/visible.h"
#include "base/containers/bytes.h"
#include "base/text/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FIRST_LONG_ONLY = 256, /* getopt's codes for options with no letter start here */
};

void complain(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&message, format, arguments) >= 0);
    va_end(arguments);
    fflush(stdout);
    fputs("weft: ", stderr);
    print_visible(stderr, message);
    fputc('\n', stderr);
    free(message);
}

void complain_of_each(const char *prefix, const struct messages *messages)
{
    for (size_t i = 0; i < messages_shown(messages); i++)
        complain("%s%s", prefix, messages_at(messages, i));
}

int give_up(const struct error *error)
{
    complain("%s", error->text);
    return EXIT_NOT_DONE;
}

size_t count_options(const struct command *command)
{
    size_t count = 0;
    while (count < MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

const struct command *command_called(const struct command *const list[], const char *name)
{
    while (*list && strcmp((*list)->name, name) != 0)
        list++;
    return *list;
}

static int code_of(const struct command *command, size_t option)
{
    char letter = command->options[option].letter;
    return letter ? letter : FIRST_LONG_ONLY + (int)option;
}

static int refuse_usage(const struct command *command, const char *problem, const char *subject)
{
    complain("%s: %s %s", command->name, problem, subject);
    fprintf(stderr, "usage: %s%s %s\n", command->is_a_program ? "" : "weft ", command->name,
            command->usage);
    return EXIT_NOT_DONE;
}

static void describe_to_getopt(const struct command *command, struct option *names, char *letters)
{
    letters = stpcpy(letters, command->operands_are_a_command ? "+:h" : ":h");
    *names++ = (struct option){"help", no_argument, NULL, 'h'};
    for (size_t i = 0; i < count_options(command); i++) {
        const struct option_row *option = &command->options[i];
        *names++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, code_of(command, i)};
        if (option->letter)
            letters += sprintf(letters, option->value ? "%c:" : "%c", option->letter);
    }
}

static bool has_input_operands(const struct command *command)
{
    return command->required_operand && !command->operands_are_a_command;
}

void print_help(const struct command *command)
{
    printf("usage: %s%s %s\n\n%s\n\n", command->is_a_program ? "" : "weft ", command->name,
           command->usage, command->summary);
    for (size_t i = 0; i < count_options(command); i++) {
        const struct option_row *option = &command->options[i];
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s", width < 34 ? 34 - width : 1, "", option->help);
        printf(option->variable ? " [%s]\n" : "\n", option->variable);
    }
    printf("%sexample: %s\n", count_options(command) ? "\n" : "", command->example);
}

int command_main(const struct command *command, int argc, char **argv)
{
    struct option names[MAX_OPTIONS + 2] = {0};
    char letters[2 * MAX_OPTIONS + 4];
    describe_to_getopt(command, names, letters);

    struct given_option given[argc + MAX_OPTIONS];
    char *words[argc + 2]; /* getopt moves the operands */
    words[0] = "weft";
    memcpy(words + 1, argv, ((size_t)argc + 1) * sizeof *argv);
    struct arguments arguments = {.command = command, .given = given, .words = words};
    for (size_t i = 0; i < count_options(command); i++) {
        const char *variable = command->options[i].variable;
        const char *value = variable ? getenv(variable) : NULL;
        arguments.values[i] = value && *value ? value : NULL;
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command);
            return EXIT_FINE;
        }
        if (code == ':')
            return refuse_usage(command, "a value must follow", argv[optind - 1]);
        if (code == '?') {
            bool is_letter = optopt > 0 && optopt < FIRST_LONG_ONLY;
            char letter[] = {'-', (char)optopt, 0};
            return refuse_usage(command, "unknown option", is_letter ? letter : argv[optind - 1]);
        }
        for (size_t i = 0; i < count_options(command); i++) {
            if (code != code_of(command, i))
                continue;
            arguments.values[i] = optarg ? optarg : "";
            if (arguments.given_count < COUNT_OF(given))
                given[arguments.given_count++] = (struct given_option){i, arguments.values[i]};
        }
    }
    arguments.operands = argv + optind;
    arguments.operand_count = (size_t)(argc - optind);
    if (command->required_operand && arguments.operand_count == 0)
        return refuse_usage(command, "missing", command->required_operand);
    overwrite_begin(option_called(&arguments, "force"));
    for (size_t i = 0; has_input_operands(command) && i < arguments.operand_count; i++)
        overwrite_protect(arguments.operands[i]);
    return command->run(&arguments);
}

const char *option_called(const struct arguments *arguments, const char *name)
{
    for (size_t i = 0; i < count_options(arguments->command); i++)
        if (strcmp(arguments->command->options[i].name, name) == 0)
            return arguments->values[i];
    return NULL;
}

bool option_count(const struct arguments *arguments, size_t option, uint64_t *value,
                  struct error *error)
{
    const char *text = arguments->values[option];
    return !text || parse_count(text, value) ||
           fail(error, "--%s takes a whole number, not \"%s\"",
                arguments->command->options[option].name, text);
}

bool option_window(const struct arguments *arguments, size_t option, struct range *window,
                   struct error *error)
{
    const char *text = arguments->values[option];
    return !text || parse_window(text, window) ||
           fail(error, "--%s takes A-B, A- or A, not \"%s\"",
                arguments->command->options[option].name, text);
}

bool option_choice(const struct arguments *arguments, size_t option, const char *const choices[],
                   size_t *index, struct error *error)
{
    const char *text = arguments->values[option];
    if (!text)
        return true;
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    struct bytes list = {0};
    for (size_t i = 0; choices[i]; i++)
        bytes_format(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    require_memory(!list.failed);
    error_set(error, "--%s takes %s, not \"%s\"", arguments->command->options[option].name,
              (char *)list.data, text);
    bytes_free(&list);
    return false;
}
