/* The overview, manual pages and shell completion, all from the commands' own rows. */
#pragma once

#include "cli/common/command.h"

#include <stdio.h>

/* Each list of commands ends with NULL. */
void print_overview(FILE *stream, const struct command *const list[]);

void print_overview_page(const struct command *const list[]);
void print_page(const struct command *command);

void print_bash_completion(const struct command *const list[]);
void print_fish_completion(const struct command *const list[]);
