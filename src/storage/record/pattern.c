#include "storage/record/pattern.h"

#include <string.h>

/* Only the latest star ever needs to give way, so this takes no more than quadratic time. */
static bool matches_start(const char *path, const char *pattern, const char *end)
{
    const char *after_star = NULL, *star_end = NULL;
    for (;;) {
        if (pattern == end && (!*path || *path == '/'))
            return true;
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            star_end = path;
        } else if (pattern < end && *path && (*pattern == '?' || *pattern == *path)) {
            pattern++;
            path++;
        } else if (after_star && *star_end) {
            pattern = after_star;
            path = ++star_end;
        } else {
            return false;
        }
    }
}

static bool matches(const char *path, const char *pattern, size_t length)
{
    const char *end = pattern + length;
    while (end > pattern && end[-1] == '/')
        end--;
    if (*pattern == '/' || *pattern == '*')
        return matches_start(path, pattern, end);
    for (; (path = strchr(path, '/')); path++)
        if (matches_start(path + 1, pattern, end))
            return true;
    return false;
}

bool path_matches(const char *path, const char *patterns)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] == ':')) {
        length = strcspn(patterns, ":");
        if (length > 0 && matches(path, patterns, length))
            return true;
    }
    return false;
}
