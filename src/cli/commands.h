/* Every command, and the other tools' names that weft answers to. */
#pragma once

#include "cli/common/command.h"

/* Each ends with NULL. */
extern const struct command *const commands[], *const drop_ins[];

/* Runs what a command line asks for, and gives the exit status. */
int dispatch(int argc, char **argv);
