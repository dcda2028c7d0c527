/* The environment that makes a child recorded, whichever one the program gives it. */
#pragma once

#include <stddef.h>

/* The child of a vfork has only its stack, so the caller gives an array of this many entries. */
size_t inheritance_size(char *const environment[]);
void inheritance_fill(char *entries[], char *const environment[]);
