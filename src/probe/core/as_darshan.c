#include "probe/core/as_darshan.h"

#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "probe/core/arena.h"
#include "probe/loader/object.h"

#include <errno.h>

static bool is_called_darshan(const struct link_map *library)
{
    return strncmp(basename(library->l_name), "libdarshan.", 11) == 0;
}

static bool is_in_darshans_place(void)
{
    const char *output = environment_value(VARIABLE_OUTPUT);
    const struct link_map *library = own_link_map();
    if (!library || *environment_value(VARIABLE_JOB))
        return false;
    if (is_called_darshan(library))
        return true;
    /* A rank's leader passes its recording's name on. */
    if (!darshan_setup_is_given() ||
        (*output && !(is_partial_log(output) && *environment_value(VARIABLE_LEADER))))
        return false;
    while (library->l_prev)
        library = library->l_prev;
    while (library && !is_called_darshan(library))
        library = library->l_next;
    return !library;
}

void as_darshan_read(struct darshan_setup *setup)
{
    if (is_in_darshans_place())
        darshan_setup_read(setup);
}

const char *as_darshan_output(const struct darshan_setup *setup)
{
    static char pattern[2 * PATH_MAX];
    return !*environment_value(VARIABLE_OUTPUT) &&
                   partial_log_pattern(setup, pattern, sizeof pattern)
               ? pattern
               : NULL;
}

static char *copy_of(const char *text)
{
    char *copy = arena_take(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

const struct surroundings *remember_surroundings(void)
{
    static struct surroundings first;
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = first.variables = arena_take((count + 1) * sizeof *kept);
    for (size_t i = 0; kept && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", 11) != 0 && (*kept = copy_of(environ[i])))
            kept++;
    KERNEL(getcwd, (uintptr_t)first.folder, sizeof first.folder);
    return first.variables ? &first : NULL;
}
