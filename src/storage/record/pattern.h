/* Which paths are recorded. Safe in signal handlers. */
#pragma once

#include <stdbool.h>

#define SYSTEM_FOLDERS "/bin:/boot:/dev:/etc:/lib:/lib64:/opt:/proc:/sbin:/sys:/usr:/var"

/* `patterns` are separated by colons. In each, * stands for any text and ? for one byte. One that
 * starts with a slash matches a path or a folder above it; any other may start at any component. */
bool path_matches(const char *path, const char *patterns);
