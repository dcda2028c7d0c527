#include "store/placement.h"

#include "base/program.h"
#include "base/rawio.h"
#include "store/hash.h"
#include "store/launch.h"
#include "store/notes.h"
#include "store/side_folder.h"
#include "store/site.h"
#include "store/sweep.h"
#include "store/variables.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_LIMIT = 32 << 10, /* more than a lane of notes can make */
    MOST_NAMES = 1000,
    LOCK_TRIES = 100,
    LOCK_PAUSE_NS = 10 * NS_PER_MS,
};

#define ENDING ".weft"

static void read_first_notes(struct occupant *occupant, struct cursor start, uint8_t *content)
{
    struct chunk_header header;
    if (!chunk_parse_header(start, &header) || (header.kind & ~CHUNK_IS_COPY) != CHUNK_NOTES ||
        chunk_size(&header) > start.left ||
        header.plain_size + header.body_size > FIRST_CHUNK_LIMIT ||
        !chunk_unpack(&header, start.at + CHUNK_HEADER_SIZE, content))
        return;
    struct table_reader table;
    table_open(&table, cursor_over(content, header.plain_size + header.body_size));
    for (struct cursor row; table_next(&table, NULL, 0, &row);) {
        const char *key = cursor_text(&row), *text = cursor_text(&row);
        if (strcmp(key, NOTE_HOST) == 0)
            occupant->is_from_other_node = strcmp(text, node_name().text) != 0;
        if (strcmp(key, NOTE_JOB_FAMILY) == 0)
            occupant->is_of_this_job = strcmp(text, launch_job_family().text) == 0;
    }
}

/* The identity comes from the content, since a network file system may show old times. */
static struct occupant read_occupant(int fd, uint8_t *memory)
{
    ssize_t size = raw_read_at(fd, memory, FIRST_CHUNK_LIMIT, 0);
    if (size <= 0)
        return (struct occupant){.kind = size == 0 ? OCCUPANT_EMPTY : OCCUPANT_OTHER};
    bool is_recording = memcmp(memory, chunk_magic, CHUNK_MAGIC_SIZE) == 0;
    struct occupant occupant = {
        is_recording ? OCCUPANT_RECORDING : OCCUPANT_OTHER,
        .identity = (checksum_of(memory, (size_t)size) + 2 * KERNEL(lseek, fd, 0, SEEK_END)) | 1};
    read_first_notes(&occupant, cursor_over(memory, (size_t)size), memory + FIRST_CHUNK_LIMIT);
    return occupant;
}

struct occupant occupant_of(const char *path)
{
    struct stat status = {0};
    if (KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)&status) != 0 ||
        !S_ISREG(status.st_mode))
        return (struct occupant){.kind = OCCUPANT_NONE};
    int fd = raw_open(path, O_RDONLY | O_NONBLOCK);
    uint8_t *memory = fd < 0 ? NULL : raw_map(-1, 0, 2 * FIRST_CHUNK_LIMIT);
    struct occupant occupant =
        memory ? read_occupant(fd, memory) : (struct occupant){.kind = OCCUPANT_OTHER};
    if (memory)
        munmap(memory, 2 * FIRST_CHUNK_LIMIT);
    if (fd >= 0)
        raw_close(fd);
    return occupant;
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
    return is_shared && S_ISREG(status.st_mode) && occupant_of(path).kind != OCCUPANT_OTHER &&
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
    struct occupant occupant = occupant_of(destination->path);
    bool is_input = occupant.kind != OCCUPANT_NONE && command_reads(command, destination->path);
    bool can_force = destination->claim == CLAIMS_OLD_NAME && occupant.identity && is_forced();
    bool is_output =
        !command && occupant.kind == OCCUPANT_EMPTY && is_standard_output(destination->path);
    if (!is_input && !is_output && (occupant.kind != OCCUPANT_OTHER || can_force))
        return false;
    struct file_name taken;
    snprintf(taken.path, sizeof taken.path, "%s", destination->path);
    move_to_free_name(destination, taken.path, command, is_shared);
    if (is_shared && destination->claim == CLAIMS_OLD_NAME)
        destination->claim = CLAIMS_FREE_NAME;
    error_set(notice, "%s %s, so it stays as it is; recording in %s", taken.path,
              is_input            ? "is named by the command"
              : is_output         ? "takes the program's own output"
              : occupant.identity ? "is not a recording"
                                  : "cannot be read",
              destination->path);
    return true;
}

void placement_look(struct destination *destination)
{
    if (destination->claim != CLAIMS_OLD_NAME)
        return;
    struct occupant occupant = occupant_of(destination->path);
    bool may_replace =
        is_forced() || (occupant.kind == OCCUPANT_RECORDING && !occupant.is_of_this_job &&
                        !spool_is_appending_to(destination->path));
    destination->replaces = may_replace ? occupant.identity : 0;
}

static long rename_file(const char *from, const char *to)
{
    return KERNEL(renameat, AT_FDCWD, (uintptr_t)from, AT_FDCWD, (uintptr_t)to);
}

/* A file serves as the lock, since not all that a cluster shares has locks of another kind. */
static bool create_lock(const char *path)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        int fd = raw_open(path, O_WRONLY | O_CREAT | O_EXCL);
        if (fd >= 0 || errno != EEXIST)
            return fd >= 0 && raw_close(fd);
        KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = LOCK_PAUSE_NS});
    }
    return false;
}

static bool may_replace(const struct destination *destination)
{
    struct stat status;
    if (!raw_stat(AT_FDCWD, destination->path, &status))
        return true;
    struct occupant occupant = occupant_of(destination->path);
    return S_ISREG(status.st_mode) &&
           (occupant.kind == OCCUPANT_EMPTY ||
            (occupant.identity && occupant.identity == destination->replaces));
}

static bool take_own_name(const struct destination *destination, const char *working)
{
    /* A link fails if another job took the name a moment ago, where a rename would replace it. */
    if (KERNEL(linkat, AT_FDCWD, (uintptr_t)working, AT_FDCWD, (uintptr_t)destination->path) == 0) {
        raw_unlink(working);
        return true;
    }
    struct file_name lock;
    snprintf(lock.path, sizeof lock.path, "%s.replacing", destination->path);
    if (!may_replace(destination))
        return false;
    bool is_taken = create_lock(lock.path) && may_replace(destination) &&
                    rename_file(working, destination->path) == 0;
    if (occupant_of(lock.path).kind == OCCUPANT_EMPTY) /* ours, or one that a kill has left */
        raw_unlink(lock.path);
    return is_taken;
}

bool placement_settle(const struct destination *destination, struct file_name *place,
                      struct error *error)
{
    struct file_name working = destination_working_name(destination);
    snprintf(place->path, sizeof place->path, "%s", destination->path);
    if (destination->claim != CLAIMS_NO_NAME && take_own_name(destination, working.path))
        return true;
    side_folder_make(destination);
    *place = side_folder_name(destination, destination->owner);
    return with_errno(rename_file(working.path, place->path)) == 0 ||
           fail_errno(error, "cannot write %s", place->path);
}

bool placement_has_moved(const struct destination *destination, struct error *notice)
{
    struct file_name aside = side_folder_name(destination, destination->owner);
    if (destination->claim != CLAIMS_OLD_NAME || destination->place.rank != 0 ||
        KERNEL(faccessat, AT_FDCWD, (uintptr_t)aside.path, F_OK) != 0)
        return false;
    struct occupant occupant = occupant_of(destination->path);
    if (occupant.is_of_this_job)
        error_set(notice,
                  "%s has another part of this job; this part is in %s, and is read with it",
                  destination->path, aside.path);
    else
        error_set(notice, "%s has written %s meanwhile; this recording is in %s",
                  occupant.kind == OCCUPANT_RECORDING ? "another job" : "something else",
                  destination->path, aside.path);
    return true;
}
