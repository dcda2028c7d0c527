#include "launch/process/naming.h"

#include "base/os/program.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/extension.h"
#include "launch/process/launch.h"
#include "launch/process/origin.h"
#include "launch/process/output_name.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/process/variables.h"
#include "store/write/side_folder.h"

#include <stdio.h>
#include <strings.h>

enum {
    MOST_NAMES = 1000,
};

#define ENDING ".weft"

bool destination_init(struct destination *destination, const char *pattern, const char *program,
                      uint64_t owner, struct error *error)
{
    char *path = destination->path;
    size_t size = sizeof destination->path;
    *destination = (struct destination){owner, .keeper = owner, .holder.fd = -1,
                                        .makes_folders = strchr(pattern, '%')};
    if (pattern[0] != '/' && !getcwd(path, size - 1))
        return fail_errno(error, "cannot write %s", pattern);
    char *name = *path ? stpcpy(path + strlen(path), "/") : path;
    bool fits = output_name_expand(pattern, program, name, size - (size_t)(name - path)) &&
                (!has_extension(name, LOG_ENDING) || partial_log_name(path, size));
    return (fits || fail(error, "cannot write the recording: its path is too long")) &&
           site_group(&destination->group, error);
}

bool is_from_other_node(const struct existing_file *existing)
{
    return *existing->host && strcmp(existing->host, node_name().text) != 0;
}

static bool is_of_this_job(const struct existing_file *existing)
{
    return *existing->job_family && strcmp(existing->job_family, launch_job_family().text) == 0;
}

static bool names_file(const char *text, const char *path)
{
    struct file_name word;
    for (size_t length; *text; text += length + (text[length] != 0)) {
        length = strcspn(text, " \t\n;&|<>()'\"=");
        snprintf(word.path, sizeof word.path, "%.*s", (int)length, text);
        if (raw_is_same_file(word.path, path))
            return true;
    }
    return false;
}

/* As far as its words tell: `F`, `cp F x`, `dd if=F`, `sh -c 'cat F'`, or `cat <F`. */
static bool command_reads(char *const command[], const char *path)
{
    struct file_name program;
    if (!command)
        return false;
    if (program_find(command[0], program.path) && raw_is_same_file(program.path, path))
        return true;
    for (; *command; command++) {
        const char *value = strchr(*command, '=');
        if (raw_is_same_file(*command, path) || (value && raw_is_same_file(value + 1, path)) ||
            names_file(*command, path))
            return true;
    }
    return raw_is_same_file("/proc/self/fd/0", path);
}

/* With preloading alone there is no working name, so both would write to the one file. */
static bool is_standard_output(const char *path)
{
    return raw_is_same_file("/proc/self/fd/1", path) || raw_is_same_file("/proc/self/fd/2", path);
}

static bool is_forced(void)
{
    bool is_set;
    return site_flag(VARIABLE_FORCE, &is_set, &(struct error){0}) && is_set;
}

static bool is_free(const char *path, char *const command[], bool is_shared)
{
    struct stat status;
    if (!raw_stat(AT_FDCWD, path, &status))
        return true;
    return is_shared && S_ISREG(status.st_mode) && existing_file_at(path).kind != EXISTING_OTHER &&
           !command_reads(command, path);
}

/* job.sh.weft and job.sh.2.weft for job.sh; run.2.weft for run.weft. */
static void move_to_free_name(struct destination *destination, const char *taken,
                              char *const command[], bool is_shared)
{
    int length = (int)strlen(taken), stem = length - (int)strlen(ENDING);
    stem = stem > 0 && strcasecmp(taken + stem, ENDING) == 0 ? stem : length;
    for (int number = stem == length ? 1 : 2; number < MOST_NAMES; number++) {
        snprintf(destination->path, sizeof destination->path,
                 number == 1 ? "%.*s" ENDING : "%.*s.%d" ENDING, stem, taken, number);
        if (is_free(destination->path, command, is_shared))
            return;
    }
}

bool placement_avoid(struct destination *destination, char *const command[], bool is_shared,
                     struct error *notice)
{
    struct existing_file existing = existing_file_at(destination->path);
    bool is_input = existing.kind != EXISTING_NONE && command_reads(command, destination->path);
    bool can_force = destination->claim == CLAIMS_OLD_NAME && existing.identity && is_forced();
    bool is_output =
        !command && existing.kind == EXISTING_EMPTY && is_standard_output(destination->path);
    if (!is_input && !is_output && (existing.kind != EXISTING_OTHER || can_force))
        return false;
    struct file_name taken;
    snprintf(taken.path, sizeof taken.path, "%s", destination->path);
    move_to_free_name(destination, taken.path, command, is_shared);
    if (is_shared && destination->claim == CLAIMS_OLD_NAME)
        destination->claim = CLAIMS_FREE_NAME;
    error_set(notice, "%s %s, so it stays as it is; recording in %s", taken.path,
              is_input            ? "is named by the command"
              : is_output         ? "takes the program's own output"
              : existing.identity ? "is not a recording"
                                  : "cannot be read",
              destination->path);
    return true;
}

void placement_look(struct destination *destination)
{
    if (destination->claim != CLAIMS_OLD_NAME)
        return;
    struct existing_file existing = existing_file_at(destination->path);
    bool may_replace =
        is_forced() || (existing.kind == EXISTING_RECORDING && !is_of_this_job(&existing) &&
                        !spool_is_appending_to(destination->path));
    if (existing.identity)
        debug(DEBUG_STORE, "%s exists, and %s be replaced", destination->path,
              may_replace ? "will" : "will not");
    destination->replaces = may_replace ? existing.identity : 0;
}

bool placement_has_moved(const struct destination *destination, struct error *notice)
{
    struct file_name aside = side_folder_name(destination, destination->owner);
    if (destination->claim != CLAIMS_OLD_NAME || destination->place.rank != 0 ||
        KERNEL(faccessat, AT_FDCWD, (uintptr_t)aside.path, F_OK) != 0)
        return false;
    struct existing_file existing = existing_file_at(destination->path);
    if (is_of_this_job(&existing))
        error_set(notice,
                  "%s has another part of this job; this part is in %s, and is read with it",
                  destination->path, aside.path);
    else
        error_set(notice, "%s has written %s meanwhile; this recording is in %s",
                  existing.kind == EXISTING_RECORDING ? "another job" : "something else",
                  destination->path, aside.path);
    return true;
}

/* With no side folder, all the other nodes' ranks have been gathered, or have written nothing. */
bool recording_may_be_whole(const struct destination *destination)
{
    struct stat status;
    if (*destination->place.stage &&
        raw_stat(AT_FDCWD, folder_of(destination->place.stage).path, &status))
        return false;
    struct existing_file existing = existing_file_at(destination->path);
    return existing.kind == EXISTING_RECORDING &&
           (!is_from_other_node(&existing) ||
            raw_stat(AT_FDCWD, folder_of(side_folder_name(destination, 0).path).path, &status));
}
