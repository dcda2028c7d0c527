#include "probe/settings.h"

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

static void prepare_inheritance(struct settings *settings)
{
    static const char *const names[INHERITED_VARIABLES] = {VARIABLE_OUTPUT, VARIABLE_BUFFERS,
                                                           VARIABLE_SPOOL, VARIABLE_JOB};
    for (size_t i = 0; i < INHERITED_VARIABLES; i++) {
        const char *value = i == 0 ? settings->destination.path : value_of(names[i]);
        if (*value)
            snprintf(settings->inherited[i], PATH_MAX, "%s=%s", names[i], value);
    }
    /* A child in another folder must mean the same file, even one that `system` starts. */
    char **output = entry_for(VARIABLE_OUTPUT);
    if (output)
        *output = settings->inherited[0];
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
    if (!destination_init(&settings->destination, *output ? output : named_after_program,
                          strtoull(value_of(VARIABLE_JOB), NULL, 16), error) ||
        !read_buffers_mode(settings, error))
        return false;
    prepare_inheritance(settings);
    return true;
}
