#include "cli/commands.h"
#include "cli/help/manual.h"

enum {
    FORMAT,
};

enum help_format {
    AS_TEXT,
    AS_PAGE,
    FOR_BASH,
    FOR_FISH,
};

static int run_help(const struct arguments *arguments)
{
    struct error error;
    size_t format = AS_TEXT;
    const char *name = arguments->operands[0];
    const struct command *command = name ? command_called(commands, name) : NULL;
    if (!option_choice(arguments, FORMAT,
                       (const char *const[]){"text", "man", "bash", "fish", NULL}, &format,
                       &error) ||
        !(command || !name ||
          fail(&error, "unknown command \"%s\"; `weft --help` lists them", name)))
        return give_up(&error);
    if (format >= FOR_BASH)
        (format == FOR_BASH ? print_bash_completion : print_fish_completion)(commands);
    else if (command)
        (format == AS_PAGE ? print_page : print_help)(command);
    else if (format == AS_PAGE)
        print_overview_page(commands);
    else
        print_overview(stdout, commands);
    return EXIT_FINE;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND] [--format text|man|bash|fish]",
    .summary = "Describes a command, or writes its manual page or a shell's completion.",
    .example = "weft help --format bash > ~/.local/share/bash-completion/completions/weft",
    .options = {[FORMAT] = {"format", 0, "text|man|bash|fish", "by default, text", NULL}},
    .run = run_help,
};
