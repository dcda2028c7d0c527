#include "base/app/files/overwrite.h"

#include "base/containers/idmap.h"
#include "base/random.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool has_begun, is_forced;
    bool has_failed;
    struct error failure;
    struct idmap inputs, outputs; /* their paths, by identity */
} command;

static uint64_t mix(uint64_t state, uint64_t value)
{
    state ^= value;
    return random_next(&state);
}

static uint64_t identity_of(const struct stat *status)
{
    return mix(mix(0, status->st_dev), status->st_ino);
}

/* A file that is yet to be made is known by its folder and its name. */
static uint64_t identity_of_new(const char *path)
{
    char folder[PATH_MAX];
    struct stat status;
    snprintf(folder, sizeof folder, "%s", path);
    bool has_folder = stat(dirname(folder), &status) == 0;
    const char *slash = has_folder ? strrchr(path, '/') : NULL;
    uint64_t identity = has_folder ? identity_of(&status) : 0;
    for (const char *at = slash ? slash + 1 : path; *at; at++)
        identity = mix(identity, (uint8_t)*at);
    return identity;
}

static void remember(struct idmap *files, uint64_t identity, const char *path)
{
    if (!command.has_begun || idmap_get(files, identity))
        return;
    char *copy = strdup(path);
    if (copy && idmap_put(files, identity, copy))
        return;
    free(copy);
    command.has_failed = !fail(&command.failure, "out of memory");
}

static bool refuse_input(const char *output, const char *input, struct error *error)
{
    bool is_same_name = strcmp(output, input) == 0;
    return fail(error,
                "cannot write %s: it is being read%s%s, and an output never replaces an input",
                output, is_same_name ? "" : " as ", is_same_name ? "" : input);
}

static void protect(const struct stat *status, const char *path)
{
    if (!S_ISREG(status->st_mode))
        return;
    const char *output = idmap_get(&command.outputs, identity_of(status));
    if (output && !command.has_failed)
        command.has_failed = !refuse_input(output, path, &command.failure);
    remember(&command.inputs, identity_of(status), path);
}

static void forget(struct idmap *files)
{
    size_t position = 0;
    for (void *path; (path = idmap_next(files, &position));)
        free(path);
    idmap_free(files);
}

void overwrite_begin(bool is_forced)
{
    forget(&command.inputs);
    forget(&command.outputs);
    command = (__typeof__(command)){.has_begun = true, .is_forced = is_forced};
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0)
        protect(&status, "standard input");
}

void overwrite_protect(const char *path)
{
    struct stat status;
    if (command.has_begun && stat(path, &status) == 0)
        protect(&status, path);
}

bool overwrite_check_claims(struct error *error)
{
    if (command.has_failed)
        *error = command.failure;
    return !command.has_failed;
}

static bool check_kind(const char *path, enum file_kind kind, struct error *error)
{
    enum file_kind found = command.is_forced ? FILE_EMPTY : file_kind_at(path);
    const char *advice = command.has_begun ? "; --force replaces it" : "";
    if (file_kind_replaces(kind, found))
        return true;
    if (found == FILE_UNREADABLE)
        return fail(error, "cannot write %s: it exists, and cannot be read%s", path, advice);
    if (found == FILE_DATA || (found == FILE_TEXT && kind != FILE_DATA))
        return fail(error, "cannot write %s: it exists, and is not %s%s", path,
                    file_kind_name(kind), advice);
    return fail(error, "cannot write %s: it is %s, not %s%s", path, file_kind_name(found),
                file_kind_name(kind), advice);
}

bool overwrite_check(const char *path, enum file_kind kind, struct error *error)
{
    struct stat status;
    bool is_standard = strcmp(path, "-") == 0;
    if (!overwrite_check_claims(error))
        return false;
    if ((is_standard ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) != 0)
        return true;
    const char *input = idmap_get(&command.inputs, identity_of(&status));
    if (input)
        return refuse_input(is_standard ? "standard output" : path, input, error);
    return is_standard || check_kind(path, kind, error);
}

bool overwrite_claim(const char *path, enum file_kind kind, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(status.st_mode)))
        return overwrite_check(path, kind, error);
    uint64_t identity = exists ? identity_of(&status) : identity_of_new(path);
    if (idmap_get(&command.outputs, identity))
        return fail(error, "cannot write %s: two outputs would have that one file", path);
    remember(&command.outputs, identity, path);
    return overwrite_check(path, kind, error);
}
