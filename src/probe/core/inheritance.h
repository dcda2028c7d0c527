/* The environment that makes a child recorded, whichever one the program gives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The child of a vfork has only its stack, so the caller gives an array of this many entries. */
size_t inheritance_size(char *const environment[]);
void inheritance_fill(char *entries[], char *const environment[]);

/* Whether the probe can be loaded into the programs that this process starts. */
bool inheritance_is_possible(void);
/* Whether a program that is started so is meant to be in this process's recording. */
bool inheritance_is_meant(const char *path, char *const arguments[], char *const environment[]);
