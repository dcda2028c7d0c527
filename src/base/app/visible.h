/* Other people's text, made safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The size of the valid UTF-8 character that starts `text`, or 0. */
size_t utf8_character_size(const char *text);
/* Whether that valid character is DEL, or a C0 or C1 control. */
bool is_control_character(const char *text);

/* A copy of `text` with each byte of invalid UTF-8 as \xNN. The caller frees it. */
char *valid_utf8(const char *text);

/* Prints `text` with control characters and invalid UTF-8 as \xNN, so it cannot drive a terminal.
 */
void print_visible(FILE *stream, const char *text);
/* The same as a copy, which the caller frees. */
char *visible_text(const char *text);
/* How many characters that prints. */
size_t visible_width(const char *text);
