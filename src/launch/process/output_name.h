/* The name of a recording may be a pattern; docs/jobs.md has its fields. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each is false if `size` is too small. */
bool output_name_expand(const char *pattern, const char *program, char *name, size_t size);
/* Makes a pattern that stands for just this name. */
bool output_name_escape(const char *name, char *pattern, size_t size);

struct day {
    unsigned year, month, day;
};

/* That of the job, in UTC, which all nodes agree on. */
struct day output_name_day(void);
