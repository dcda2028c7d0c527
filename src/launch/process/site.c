#include "launch/process/site.h"

#include "base/limits.h"
#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/text.h"
#include "base/text/text_file.h"
#include "launch/process/ini_text.h"
#include "launch/process/variables.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    LONGEST_VALUE = 2048,
    LARGEST_GROUP_FILE = 16 << 20,
};

/* A key is its variable's name without WEFT_. */
static const struct key {
    const char *variable;
    bool is_list; /* which each line adds to */
} keys[] = {
    {VARIABLE_OUTPUT, false},     {VARIABLE_BUFFERS, false},       {VARIABLE_COUNTERS_ONLY, false},
    {VARIABLE_BUDGET, false},     {VARIABLE_INCLUDE, true},        {VARIABLE_EXCLUDE, true},
    {VARIABLE_SPOOL, false},      {VARIABLE_DISABLE, false},       {VARIABLE_SKIP, true},
    {VARIABLE_MPI_ONLY, false},   {VARIABLE_GROUP, false},         {VARIABLE_NO_GATHER, false},
    {VARIABLE_FRAMES, false},     {VARIABLE_LAST, false},          {VARIABLE_XRT_CAPTURE, false},
    {VARIABLE_SAVE_EVERY, false}, {VARIABLE_NO_THREAD_IDS, false}, {VARIABLE_STACKS, false},
    {VARIABLE_SYSCALLS, false},
};

enum {
    KEYS = COUNT_OF(keys),
};

static char values[KEYS][LONGEST_VALUE];

static bool is_key_of(const char *key, const char *variable)
{
    variable += strncasecmp(key, "WEFT_", 5) == 0 ? 0 : 5;
    for (; *key && *variable; key++, variable++)
        if ((*key == '-' || *key == ' ' ? '_' : *key & ~0x20) != *variable)
            return false;
    return *key == *variable;
}

static bool take_setting(void *context, const char *section, const char *key, const char *value,
                         struct error *error)
{
    (void)context, (void)section;
    size_t i = 0;
    while (i < KEYS && !is_key_of(key, keys[i].variable))
        i++;
    if (i == KEYS)
        return fail(error, "there is no setting \"%s\"", key);
    size_t used = keys[i].is_list ? strlen(values[i]) : 0;
    return snprintf(values[i] + used, LONGEST_VALUE - used, "%s%s", used ? ":" : "", value) <
               (int)(LONGEST_VALUE - used) ||
           fail(error, "the values of \"%s\" are longer than %d characters", key, LONGEST_VALUE);
}

char *site_map_text(const char *path, size_t limit, struct error *error)
{
    int fd = raw_open(path, O_RDONLY | O_NONBLOCK);
    char *text = fd < 0 ? NULL : raw_map(-1, 0, limit + 1);
    ssize_t size = text ? raw_read_at(fd, text, limit + 1, 0) : -1;
    if (size < 0)
        error_set_errno(error, "%s", path);
    else if ((size_t)size > limit || memchr(text, 0, (size_t)size))
        size = -!fail(error, "%s: it is not UTF-8 text of up to %zu KiB", path, limit >> 10);
    if (fd >= 0)
        raw_close(fd);
    if (text && size < 0)
        raw_unmap(text, limit + 1);
    for (ssize_t i = 0; i < size; i++)
        if (text[i] == '\r' && text[i + 1] != '\n')
            text[i] = '\n';
    return size < 0 ? NULL : text;
}

bool site_load(struct error *error)
{
    const char *chosen = environment_value(VARIABLE_CONFIG),
               *path = *chosen ? chosen : SITE_SETTINGS_FILE;
    if (!*chosen && KERNEL(faccessat, AT_FDCWD, (uintptr_t)path, F_OK) != 0)
        return true;
    debug(DEBUG_LAUNCH, "the site's settings come from %s", path);
    char *text = site_map_text(path, LARGEST_SITE_FILE, error);
    if (!text)
        return false;
    bool is_read = ini_read_text(text_after_mark(text), take_setting, NULL, error);
    raw_unmap(text, LARGEST_SITE_FILE + 1);
    return is_read || fail_in(error, "%s", path);
}

const char *site_value(const char *variable)
{
    const char *value = environment_value(variable);
    for (size_t i = 0; !*value && i < KEYS; i++)
        if (strcmp(keys[i].variable, variable) == 0)
            return values[i];
    return value;
}

bool site_flag(const char *variable, bool *flag, struct error *error)
{
    *flag = false;
    return parse_flag(site_value(variable), flag) ||
           fail(error, "%s takes 1 or 0, not \"%s\"", variable, site_value(variable));
}

bool site_skips(const char *program)
{
    for (const char *rest = site_value(VARIABLE_SKIP); *(rest += strspn(rest, ":, \t"));) {
        char pattern[NAME_MAX + 1];
        int length = (int)strcspn(rest, ":, \t");
        snprintf(pattern, sizeof pattern, "%.*s", length, rest);
        if (fnmatch(pattern, strchr(pattern, '/') ? program : basename(program), 0) == 0)
            return true;
        rest += length;
    }
    return false;
}

/* getgrnam would load libraries and open sockets in the user's process. */
bool site_group(int64_t *group, struct error *error)
{
    const char *name = site_value(VARIABLE_GROUP);
    uint64_t number;
    *group = parse_count(name, &number) && number < UINT32_MAX ? (int64_t)number : -1;
    if (!*name || *group >= 0)
        return true;
    char *text = site_map_text("/etc/group", LARGEST_GROUP_FILE, error), *rest = text;
    for (char *line; *group < 0 && (line = strsep(&rest, "\n"));)
        if (strcmp(strsep(&line, ":"), name) == 0 && strsep(&line, ":") && line)
            *group = strtol(line, NULL, 10);
    if (text)
        raw_unmap(text, LARGEST_GROUP_FILE + 1);
    return *group >= 0 ||
           fail(error, VARIABLE_GROUP ": /etc/group has no \"%s\"; give the group's number", name);
}
