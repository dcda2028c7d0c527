/* Keeps whatever is printed, in any format, from driving a terminal. */
#pragma once

#include <stdio.h>

/* A stream that writes to `fd`, and closes it in the end; or NULL. On a terminal, it shows DEL and
 * the C1 controls as \u00NN, which in JSON is the same text; and the other controls but tabs and
 * line feeds, and invalid UTF-8, as \xNN. Anywhere else it changes nothing. */
FILE *terminal_safe_stream(int fd);
