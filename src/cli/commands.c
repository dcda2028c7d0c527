#include "cli/commands.h"

#include "cli/convert/finish_log.h"
#include "cli/help/manual.h"

#include <stdio.h>
#include <string.h>

extern const struct command record_command, info_command, report_command, dump_command,
    replay_command, extract_command, convert_command, darshan_parser_command,
    darshan_dxt_parser_command, check_command, recover_command, pack_command, sim_command,
    diff_command, emulate_command, xrt_replay_command, help_command;

const struct command *const commands[] = {
    &record_command,  &info_command, &report_command,  &dump_command,  &replay_command,
    &extract_command, &diff_command, &convert_command, &check_command, &recover_command,
    &sim_command,     &pack_command, &emulate_command, &help_command,  NULL};

const struct command *const drop_ins[] = {&darshan_parser_command, &darshan_dxt_parser_command,
                                          &xrt_replay_command, &finish_log_command, NULL};

int dispatch(int argc, char **argv)
{
    const struct command *command = argc > 0 ? command_called(drop_ins, basename(argv[0])) : NULL;
    if (command)
        return command_main(command, argc, argv);
    if (argc < 2) {
        print_overview(stderr, commands);
        return EXIT_NOT_DONE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_overview(stdout, commands);
        return EXIT_FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("weft " WEFT_VERSION);
        return EXIT_FINE;
    }
    if ((command = command_called(commands, name)))
        return command_main(command, argc - 1, argv + 1);
    complain("unknown command \"%s\"; `weft --help` lists them", name);
    return EXIT_NOT_DONE;
}
