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

/* The rest of the path, if it starts with one of these folders; or NULL. */
static const char *below_any(const char *path, const char *const folders[])
{
    for (; *folders; folders++) {
        size_t length = path[0] == '/' && path[1] == **folders ? strlen(*folders) : 0;
        if (length && strncmp(path + 1, *folders, length) == 0 &&
            (!path[1 + length] || path[1 + length] == '/'))
            return path + 1 + length;
    }
    return NULL;
}

static bool is_systems(const char *path)
{
    static const char *const at_root[] = {"bin",   "boot", "etc",  "lib", "lib32",
                                          "lib64", "proc", "sbin", "sys", NULL};
    static const char *const in_usr[] = {"bin",   "etc",     "include", "lib",   "lib32",
                                         "lib64", "libexec", "sbin",    "share", NULL};
    const char *rest = below_any(path, (const char *const[]){"usr/local", "usr", NULL});
    return rest ? below_any(rest, in_usr) : below_any(path, at_root);
}

enum path_class path_classify(const char *path, const char *include, const char *exclude)
{
    const char *in_dev = below_any(path, (const char *const[]){"dev", NULL});
    enum path_class class = is_systems(path)              ? PATH_IS_SYSTEMS
                            : path_matches(path, exclude) ? PATH_IS_EXCLUDED
                            : in_dev && !below_any(in_dev, (const char *const[]){"shm", NULL})
                                ? PATH_IS_DEVICE
                                : PATH_IS_RECORDED;
    return class != PATH_IS_RECORDED && path_matches(path, include) ? PATH_IS_RECORDED : class;
}

void path_append(const char name[LONGEST_PATH + 2], char *end, const char *path)
{
    end -= end == name + 1;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if ((size_t)(end - name) + length >= LONGEST_PATH)
            break;
        if (length > 1 || (length == 1 && *path != '.'))
            end = mempcpy(stpcpy(end, "/"), path, length);
    }
    stpcpy(end, end == name ? "/" : "");
}

bool path_names_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (strncmp(path, "/proc/", 6) == 0 && strstr(path, "/fd/"));
}
