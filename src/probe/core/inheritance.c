#include "probe/core/inheritance.h"

#include "base/containers/bytes.h"
#include "base/os/rawio.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "probe/books/children.h"
#include "probe/core/arena.h"
#include "probe/core/confinement.h"
#include "probe/core/core.h"
#include "probe/core/fork.h"
#include "probe/core/libc_call.h"
#include "probe/stdio/streams.h"

#include <stdlib.h>

#define PRELOAD_PREFIX "LD_PRELOAD="

static size_t count_entries(char *const entries[])
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

/* The position of the entry with the same name as `like`, or `count`. */
static size_t find_entry(char *const entries[], size_t count, const char *like)
{
    size_t prefix = strcspn(like, "=") + 1, i = 0;
    while (i < count && strncmp(entries[i], like, prefix) != 0)
        i++;
    return i;
}

/* `prefix` ends with "=". */
static const char *value_in(char *const entries[], const char *prefix)
{
    size_t count = count_entries(entries), position = find_entry(entries, count, prefix);
    return position < count ? entries[position] + strlen(prefix) : "";
}

static const char *preloads_in(char *const entries[])
{
    return value_in(entries, PRELOAD_PREFIX);
}

static bool is_passed_over(const char *program)
{
    return program && (is_launcher(program) || site_skips(program));
}

bool inheritance_is_meant(const char *path, char *const arguments[], char *const environment[])
{
    const struct settings *settings = probe_settings();
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count; i++) {
        bool is_known = strncmp(environment[i], "WEFT_", 5) != 0;
        for (size_t k = 0; !is_known && k < INHERITED_VARIABLES; k++)
            is_known =
                settings->inherited[k] && strcmp(settings->inherited[k], environment[i]) == 0;
        if (!is_known && settings_can_divert(environment[i]))
            return false;
    }
    return !is_passed_over(path) && !is_passed_over(arguments ? *arguments : NULL) &&
           !settings->waits_for_mpi && !*value_in(environment, "LD_TRACE_LOADED_OBJECTS=") &&
           !strchr(value_in(environment, VARIABLE_OUTPUT "="), '%');
}

/* Another user's process could write nothing, and its loader might complain of our library. */
bool inheritance_is_possible(void)
{
    return geteuid() == probe_settings()->user && confinement_allows_following();
}

/* After the entries and their NULL comes the text of LD_PRELOAD. */
static size_t most_entries(char *const environment[])
{
    return count_entries(environment) + INHERITED_VARIABLES + 2;
}

size_t inheritance_size(char *const environment[])
{
    size_t text_size = sizeof PRELOAD_PREFIX + strlen(preloads_in(environment)) + 1 +
                       strlen(probe_settings()->library);
    return most_entries(environment) + text_size / sizeof(char *) + 1;
}

/* False if the list is right as it is. */
static bool write_preloads(char *entry, const char *others)
{
    const char *library = probe_settings()->library;
    char *list = stpcpy(entry, PRELOAD_PREFIX), *end = stpcpy(list, others);
    if (inheritance_is_possible() && !strstr(list, basename(library))) {
        stpcpy(stpcpy(end, *others ? ":" : ""), library);
        return true;
    }
    char *ours = inheritance_is_possible() ? NULL : strstr(list, library);
    if (ours)
        memmove(ours, ours + strlen(library), (size_t)(end - ours) - strlen(library) + 1);
    return ours;
}

void inheritance_fill(char *entries[], char *const environment[])
{
    char *const *inherited = probe_settings()->inherited;
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count; i++)
        entries[i] = environment[i];
    for (size_t i = 0; i < INHERITED_VARIABLES; i++)
        if (inherited[i] && find_entry(entries, count, inherited[i]) == count)
            entries[count++] = inherited[i];

    char *preloads = (char *)(entries + most_entries(environment));
    if (write_preloads(preloads, preloads_in(environment))) {
        size_t position = find_entry(entries, count, PRELOAD_PREFIX);
        entries[position] = preloads;
        count += position == count;
    }
    entries[count] = NULL;
}

static void append_quoted(struct bytes *script, const char *text)
{
    bytes_format(script, " '");
    for (; *text; text++)
        bytes_append(script, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    bytes_format(script, "'");
}

/* libc gives its shell `environ`, which other threads may be using. So where that lacks something,
 * the shell is told to mend it and start again. NULL if there is no need. */
static char *mended_command(const char *command)
{
    size_t count = count_entries(environ);
    char *entries[inheritance_size(environ)];
    inheritance_fill(entries, environ);
    struct bytes script = {0};
    for (size_t i = 0; entries[i]; i++) {
        if (i < count && entries[i] == environ[i])
            continue;
        bytes_format(&script, "%s", script.size ? "" : "export");
        append_quoted(&script, entries[i]);
    }
    if (script.size) {
        bytes_format(&script, "; exec /bin/sh -c");
        append_quoted(&script, command);
        bytes_format(&script, " sh");
    }
    if (script.failed)
        bytes_free(&script);
    return (char *)script.data;
}

/* For the shell that `system` starts. If the user changes back, an exec puts the library back. */
static void withdraw_from_environment(void)
{
    size_t count = count_entries(environ), position = find_entry(environ, count, PRELOAD_PREFIX);
    char *entry = position < count ? arena_take(strlen(environ[position]) + 1) : NULL;
    if (entry && write_preloads(entry, preloads_in(environ)))
        environ[position] = entry;
}

static long run_shell(const struct libc_call *call)
{
    note_sharing();
    int saved_errno = errno;
    confinement_state_gap();
    if (probe_settings() && !confinement_allows_following())
        withdraw_from_environment();
    char *mended = call->arguments[0] && probe_settings()
                       ? mended_command((const char *)call->arguments[0])
                       : NULL;
    errno = saved_errno;
    struct libc_call changed = *call;
    changed.arguments[0] = mended ? (word)mended : call->arguments[0];
    probe_begin();
    long result = invoke(&changed);
    free(mended);
    return result;
}

static void expect_shell(void)
{
    children_expect(0,
                    !inheritance_is_possible()                  ? CHILD_IS_STATED
                    : inheritance_is_meant("sh", NULL, environ) ? CHILD_IS_EXPECTED
                                                                : CHILD_IS_EXEMPT,
                    "sh");
}

static long run_command(const struct libc_call *call, word command)
{
    int status = (int)run_shell(call);
    if (command && status != -1 && probe_settings())
        expect_shell();
    return status;
}

static long open_pipe(const struct libc_call *call)
{
    FILE *stream = (FILE *)run_shell(call);
    if (stream && probe_settings()) {
        expect_shell();
        streams_hook_kind_of(stream);
    }
    return (long)stream;
}

/* The stream must have begun before the change, since afterwards it may be unable to. */
static long change_user(const struct libc_call *call, word user)
{
    if (probe_settings() && !probe_settings()->is_traced && geteuid() == 0 && (uid_t)user != 0 &&
        (uid_t)user != (uid_t)-1)
        probe_state_gap("a process gave up being root; the programs that it started after that "
                        "are not recorded, and its own later calls may not be");
    long result = invoke_int(call);
    if (result == 0 && probe_settings() && !inheritance_is_possible())
        withdraw_from_environment();
    return result;
}

// clang-format off
WRAP(system,    run_command(call, a))
WRAP(popen,     open_pipe(call))
WRAP(setuid,    change_user(call, a))
WRAP(seteuid,   change_user(call, a))
WRAP(setreuid,  change_user(call, b))
WRAP(setresuid, change_user(call, b))
// clang-format on
