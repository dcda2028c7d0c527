#include "probe/settings.h"

#include "base/text.h"
#include "probe/arena.h"
#include "store/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The environment is searched directly: some programs, bash among them, define their own getenv. */
static char **entry_for(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

static const char *value_of(const char *name)
{
    char **entry = entry_for(name);
    return entry ? *entry + strlen(name) + 1 : "";
}

static bool read_buffers_mode(struct settings *settings, struct error *error)
{
    const char *text = value_of(VARIABLE_BUFFERS);
    for (int mode = 0; BUFFERS_MODE_NAMES[mode]; mode++) {
        if (strcasecmp(text, BUFFERS_MODE_NAMES[mode]) == 0) {
            settings->buffers = mode;
            return true;
        }
    }
    return !*text || fail(error, VARIABLE_BUFFERS " takes synced, scan or none, not \"%s\"", text);
}

static bool read_trace_limits(struct settings *settings, struct error *error)
{
    const char *flag = value_of(VARIABLE_COUNTERS_ONLY), *size = value_of(VARIABLE_BUDGET);
    if (!parse_flag(flag, &settings->counts_only))
        return fail(error, VARIABLE_COUNTERS_ONLY " takes 1 or 0, not \"%s\"", flag);
    return !*size || parse_size(size, &settings->budget) ||
           fail(error, VARIABLE_BUDGET " takes a size such as 500M, not \"%s\"", size);
}

/* The values are copied, because some programs write their title over their environment. */
static bool prepare_inheritance(struct settings *settings, struct error *error)
{
    enum {
        OUTPUT,
        INCLUDE,
        EXCLUDE
    };
    static const char *const names[INHERITED_VARIABLES] = {
        VARIABLE_OUTPUT, VARIABLE_INCLUDE, VARIABLE_EXCLUDE,       VARIABLE_BUFFERS,
        VARIABLE_SPOOL,  VARIABLE_JOB,     VARIABLE_COUNTERS_ONLY, VARIABLE_BUDGET};
    const char *values[INHERITED_VARIABLES];
    for (size_t i = 0; i < INHERITED_VARIABLES; i++) {
        values[i] = i == OUTPUT ? settings->destination.path : value_of(names[i]);
        if (!*values[i]) {
            values[i] = "";
            continue;
        }
        settings->inherited[i] = arena_take(strlen(names[i]) + strlen(values[i]) + 2);
        if (!settings->inherited[i])
            return fail(error, "out of memory");
        char *copy = stpcpy(stpcpy(settings->inherited[i], names[i]), "=");
        values[i] = memcpy(copy, values[i], strlen(values[i]) + 1);
    }
    settings->include = values[INCLUDE];
    settings->exclude = values[EXCLUDE];
    /* A child in another folder must mean the same file, even one that `system` starts. */
    char **output = entry_for(VARIABLE_OUTPUT);
    if (output)
        *output = settings->inherited[OUTPUT];
    return true;
}

bool settings_read(struct settings *settings, struct error *error)
{
    Dl_info self;
    if (!dladdr((void *)settings_read, &self))
        return fail(error, "the probe cannot find its own file");
    settings->library = self.dli_fname;

    char named_after_program[NAME_MAX + 8];
    snprintf(named_after_program, sizeof named_after_program, "%s.weft",
             program_invocation_short_name);
    const char *output = value_of(VARIABLE_OUTPUT);
    char *after_owner;
    uint64_t owner = strtoull(value_of(VARIABLE_JOB), &after_owner, 16);
    settings->job_date = *after_owner == ':' ? strtoull(after_owner + 1, NULL, 10) : 0;
    settings->user = geteuid();
    return destination_init(&settings->destination, *output ? output : named_after_program, owner,
                            error) &&
           read_buffers_mode(settings, error) && read_trace_limits(settings, error) &&
           prepare_inheritance(settings, error);
}
