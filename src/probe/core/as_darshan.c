#include "probe/core/as_darshan.h"

#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/run_weft.h"
#include "probe/core/warnings.h"
#include "probe/loader/object.h"

#include <errno.h>

/* As the process began. The program may change both. */
static char **first_variables, first_folder[PATH_MAX];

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

void as_darshan_read(struct settings *settings)
{
    if (is_in_darshans_place())
        darshan_setup_read(&settings->darshan);
}

const char *as_darshan_output(const struct settings *settings)
{
    static char pattern[2 * PATH_MAX];
    return !*environment_value(VARIABLE_OUTPUT) &&
                   partial_log_pattern(&settings->darshan, pattern, sizeof pattern)
               ? pattern
               : NULL;
}

static char *copy_of(const char *text)
{
    char *copy = arena_take(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static void remember_surroundings(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = first_variables = arena_take((count + 1) * sizeof *kept);
    for (size_t i = 0; kept && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", 11) != 0 && (*kept = copy_of(environ[i])))
            kept++;
    KERNEL(getcwd, (uintptr_t)first_folder, sizeof first_folder);
}

/* What a log cannot hold is not recorded. */
static void record_for_log(struct settings *settings)
{
    uint32_t traces = darshan_module_bits("DXT_POSIX,DXT_MPIIO");
    settings->counts_only |= (settings->disabled_modules & traces) == traces;
    settings->stacks = STACKS_OFF;
    settings->frames.end = 0;
    settings->chooses_frames = true;
    remember_surroundings();
}

void as_darshan_apply(struct settings *settings)
{
    const struct darshan_setup *setup = &settings->darshan;
    settings->disabled_modules = darshan_excludes_rank(setup, settings->launch.rank)
                                     ? ALL_DARSHAN_MODULES
                                     : darshan_disabled_modules(setup);
    if (is_partial_log(settings->destination.path))
        record_for_log(settings);
    bool is_first = settings->launch.key ? settings->launch.rank == 0 && !settings->leader
                                         : !*environment_value(VARIABLE_RUN);
    if (is_first && !*settings->notice.text)
        settings->notice = setup->remarks;
}

void as_darshan_finish_log(void)
{
    const struct settings *settings = probe_settings();
    const char *path = settings->destination.path;
    if (!first_variables || settings->is_under_weft ||
        !(settings->launch.key
              ? settings->leader == getpid() && partial_log_may_be_whole(&settings->destination)
              : partial_log_is_own(path) || !probe_has_first_parent()))
        return;
    char *words[] = {FINISH_LOG_PROGRAM, (char *)path,
                     settings->darshan.is_in_force ? "--as-darshan" : NULL, NULL};
    if (!run_weft(&(struct weft_run){words, first_variables, first_folder, true}))
        probe_say("no Darshan log was written; `weft convert` makes one of %s", path);
}
