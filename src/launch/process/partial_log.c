#include "launch/process/partial_log.h"

#include "base/os/rawio.h"
#include "base/text/text.h"
#include "launch/process/launch.h"
#include "launch/process/origin.h"
#include "launch/process/output_name.h"

#include <inttypes.h>

/* The same in all the ranks of a launch. */
static struct short_text ending_for_this_job(void)
{
    struct launch launch;
    struct short_text ending;
    launch_read(&launch);
    snprintf(ending.text, sizeof ending.text, ".%" PRIx64 PARTIAL_ENDING,
             (launch.key ?: node_key() + (uint64_t)getpid()) & 0xffffffffffff);
    return ending;
}

bool partial_log_name(char *name, size_t size)
{
    size_t used = strlen(name);
    return (size_t)snprintf(name + used, size - used, "%s", ending_for_this_job().text) <
           size - used;
}

bool is_partial_log(const char *path)
{
    return strcmp(strrchr(path, '.') ?: "", PARTIAL_ENDING) == 0;
}

/* Users may write only to the folders of days, which a site makes ahead. */
bool partial_log_pattern(const struct darshan_setup *setup, char *pattern, size_t size)
{
    if (!(setup->log ?: setup->folder) ||
        !output_name_escape(setup->log ?: setup->folder, pattern, size))
        return false;
    struct day day = output_name_day();
    size_t used = strlen(pattern);
    if (!setup->log)
        snprintf(pattern + used, size - used, setup->has_dated_folders ? "/%u/%u/%u/%%u" : "/%%u",
                 day.year, day.month, day.day);
    return partial_log_name(pattern, size);
}

bool partial_log_is_own(const char *path)
{
    return strstr(path, ending_for_this_job().text);
}
