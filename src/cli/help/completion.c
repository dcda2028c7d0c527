/* Shell completion. An option whose value is written as "a|b" offers those words, and any other
 * files. */
#include "cli/help/manual.h"

#include "tables/dump.h"

#include <string.h>

static bool has_choices(const struct option_row *option)
{
    const char *value = option->value;
    return value && strchr(value, '|') && !value[strspn(value, "abcdefghijklmnopqrstuvwxyz|")];
}

static void print_choices(const struct option_row *option)
{
    for (const char *at = option->value; *at; at++)
        putchar(*at == '|' ? ' ' : *at);
}

static void print_command_names(const struct command *const list[])
{
    for (; *list; list++)
        printf("%s ", (*list)->name);
}

static void print_table_names(void)
{
    for (const struct dump *const *dump = all_dumps; *dump; dump++)
        printf("%s ", (*dump)->name);
}

static void print_bash_cases(const struct command *command)
{
    const struct option_row *end = command->options + count_options(command);
    printf("    %s:*:-*) words='--help", command->name);
    for (const struct option_row *option = command->options; option < end; option++)
        printf(" --%s", option->name);
    puts("' ;;");
    for (const struct option_row *option = command->options; option < end; option++) {
        if (!has_choices(option))
            continue;
        printf("    %s:--%s:*) words='", command->name, option->name);
        print_choices(option);
        puts("' ;;");
    }
}

void print_bash_completion(const struct command *const list[])
{
    fputs("# shellcheck shell=bash\n"
          "_weft() {\n"
          "    local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    if [ \"$before\" = -- ]; then\n"
          "        mapfile -t COMPREPLY < <(compgen -c -- \"$typed\")\n"
          "        return\n"
          "    fi\n"
          "    [ \"$COMP_CWORD\" != 1 ] || before=help\n"
          "    case ${COMP_WORDS[1]}:$before:$typed in\n",
          stdout);
    for (const struct command *const *command = list; *command; command++)
        print_bash_cases(*command);
    fputs("    dump:dump:*) words='", stdout);
    print_table_names();
    fputs("' ;;\n    *:help:*) words='", stdout);
    print_command_names(list);
    puts("' ;;\n"
         "    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
         "}\n"
         "complete -o default -F _weft weft");
}

static void print_fish_description(const char *text)
{
    fputs(" -d '", stdout);
    for (; *text && *text != '\n'; text++)
        printf(*text == '\'' || *text == '\\' ? "\\%c" : "%c", *text);
    puts("'");
}

static void print_fish_option(const struct command *command, const struct option_row *option)
{
    printf("complete -c weft -n '__fish_seen_subcommand_from %s' -l %s", command->name,
           option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    fputs(has_choices(option) ? " -x -a '" : option->value ? " -r" : "", stdout);
    if (has_choices(option)) {
        print_choices(option);
        putchar('\'');
    }
    print_fish_description(option->help);
}

void print_fish_completion(const struct command *const list[])
{
    for (; *list; list++) {
        printf("complete -c weft -f -n __fish_use_subcommand -a %s", (*list)->name);
        print_fish_description((*list)->summary);
        for (size_t i = 0; i < count_options(*list); i++)
            print_fish_option(*list, &(*list)->options[i]);
    }
    fputs("complete -c weft -f -n 'test (commandline -opc)[-1] = dump' -a '", stdout);
    print_table_names();
    puts("'");
}
