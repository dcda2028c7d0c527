#include "base/alloc.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

extern const struct command record_command, info_command, report_command, dump_command,
    replay_command, extract_command, convert_command, darshan_parser_command,
    darshan_dxt_parser_command, check_command, recover_command, pack_command, sim_command,
    diff_command, emulate_command, xrt_replay_command;

static const struct command *const commands[] = {
    &record_command,  &info_command, &report_command,  &dump_command,  &replay_command,
    &extract_command, &diff_command, &convert_command, &check_command, &recover_command,
    &sim_command,     &pack_command, &emulate_command,
};

static const struct command *const programs[] = {&darshan_parser_command,
                                                 &darshan_dxt_parser_command, &xrt_replay_command};

static void print_overview(FILE *stream)
{
    fputs("weft is a flight recorder for accelerated programs.\n\n"
          "usage: weft COMMAND [OPTION...]\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %.*s\n", commands[i]->name,
                (int)strcspn(commands[i]->summary, "\n"), commands[i]->summary);
    fputs("\n`weft COMMAND --help` describes a command.\n"
          "Exit status: 0 fine; 1 the answer is no; 2 it could not be done.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    for (size_t i = 0; argc > 0 && i < COUNT_OF(programs); i++)
        if (strcmp(basename(argv[0]), programs[i]->name) == 0)
            return command_main(programs[i], argc, argv);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_NOT_DONE;
    }
    const char *name = argv[1];
    if (strcmp(name, "help") == 0 && argc > 2)
        return dispatch(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_overview(stdout);
        return EXIT_FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("weft " WEFT_VERSION);
        return EXIT_FINE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return command_main(commands[i], argc - 1, argv + 1);
    complain("unknown command \"%s\"; `weft --help` lists them", name);
    return EXIT_NOT_DONE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the results: %s", strerror(errno));
    return EXIT_NOT_DONE;
}
