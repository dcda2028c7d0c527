#include "base/app/files/file.h"

#include "base/app/terminal.h"
#include "base/os/clock.h"
#include "base/os/whole_file.h"
#include "base/text/text_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit, struct bytes *contents, struct error *error)
{
    overwrite_protect(path);
    return read_and_close(fopen(path, "rbe"), limit, contents, error) || fail_in(error, "%s", path);
}

bool file_read_text(const char *path, size_t limit, struct bytes *text, struct error *error)
{
    overwrite_protect(path);
    return text_read(path, limit, text, error) || fail_in(error, "%s", path);
}

/* A file with no name is gone however its writer ends. Some file systems have none. */
static int open_nameless(const char *target, mode_t mode)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", target);
    return access("/proc/self/fd", F_OK) == 0
               ? open(dirname(folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
               : -1;
}

static bool give_name(const struct output *output)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", fileno(output->stream));
    return linkat(AT_FDCWD, own, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static int open_destination(struct output *output, mode_t mode, bool is_worth_a_part)
{
    struct stat status;
    if (strcmp(output->path, "-") == 0)
        return dup(STDOUT_FILENO);
    if (stat(output->path, &status) == 0 && !S_ISREG(status.st_mode))
        return open(output->path, O_WRONLY | O_CLOEXEC);

    if (!realpath(output->path, output->target))
        snprintf(output->target, sizeof output->target, "%s", output->path);
    int length = snprintf(output->temporary, sizeof output->temporary, "%s.%" PRIx64 ".part",
                          output->target, clock_now());
    if (length >= (int)sizeof output->temporary) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int fd = is_worth_a_part ? -1 : open_nameless(output->target, mode);
    output->is_nameless = fd >= 0;
    return fd >= 0 ? fd : open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static bool open_output(struct output *output, const char *path, enum file_kind kind, mode_t mode,
                        bool is_worth_a_part, struct error *error)
{
    *output = (struct output){.path = path, .kind = kind};
    if (!overwrite_check(path, kind, error))
        return false;
    int fd = open_destination(output, mode, is_worth_a_part);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    output->stream = terminal_safe_stream(fd);
    if (output->stream)
        return true;
    close(fd);
    output_discard(output);
    return fail(error, "cannot write %s: out of memory", path);
}

bool output_open(struct output *output, const char *path, enum file_kind kind, mode_t mode,
                 struct error *error)
{
    return open_output(output, path, kind, mode, false, error);
}

bool output_open_recording(struct output *output, const char *path, struct error *error)
{
    return open_output(output, path, FILE_RECORDING, 0600, true, error);
}

bool output_commit(struct output *output, struct error *error)
{
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream) &&
              (!output->is_nameless || give_name(output));
    ok = fclose(output->stream) == 0 && ok;
    output->stream = NULL;
    if (ok && (!output->temporary[0] || rename(output->temporary, output->target) == 0))
        return true;
    error_set_errno(error, "cannot write %s", output->path);
    output_discard(output);
    return false;
}

void output_discard(struct output *output)
{
    if (output->stream)
        fclose(output->stream);
    output->stream = NULL;
    if (output->temporary[0])
        unlink(output->temporary);
}

bool output_finish(struct output *output, bool is_written, struct error *error)
{
    if (is_written)
        return output_commit(output, error);
    output_discard(output);
    return false;
}

bool file_write(const char *path, enum file_kind kind, const void *data, size_t size,
                struct error *error)
{
    struct output output;
    if (!output_open(&output, path, kind, 0666, error))
        return false;
    fwrite(data, 1, size, output.stream);
    return output_commit(&output, error);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int file_temporary(struct error *error)
{
    const char *folder = getenv("TMPDIR") ?: "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/weft-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        error_set_errno(error, "cannot make a temporary file in %s (TMPDIR)", folder);
    return fd;
}

FILE *file_temporary_stream(struct error *error)
{
    int fd = file_temporary(error);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w+b");
    if (fd >= 0 && !stream) {
        error_set(error, "out of memory");
        close(fd);
    }
    return stream;
}

bool file_rewind_temporary(FILE *stream, struct error *error)
{
    return (fflush(stream) == 0 && !ferror(stream) && fseeko(stream, 0, SEEK_SET) == 0) ||
           fail_errno(error, "cannot write a temporary file in TMPDIR");
}

static bool has_ending(const char *name, const char *const endings[])
{
    for (; *endings; endings++)
        if (strlen(name) > strlen(*endings) &&
            strcasecmp(name + strlen(name) - strlen(*endings), *endings) == 0)
            return true;
    return false;
}

size_t file_each_below(const char *path, const char *const endings[],
                       void (*take)(const char *path, void *context), void *context)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        take(path, context);
        return 1;
    }
    size_t found = 0;
    for (int i = 0; i < count; free(entries[i++])) {
        char inner[PATH_MAX];
        struct stat status;
        const char *name = entries[i]->d_name;
        if (name[0] == '.' || snprintf(inner, sizeof inner, "%s%s%s", path,
                                       path[strlen(path) - 1] == '/' ? "" : "/", name) >= PATH_MAX)
            continue;
        /* A link to a folder is not followed, since it could lead round in a circle. */
        if (lstat(inner, &status) == 0 && S_ISDIR(status.st_mode)) {
            found += file_each_below(inner, endings, take, context);
        } else if (has_ending(inner, endings)) {
            take(inner, context);
            found++;
        }
    }
    free(entries);
    return found;
}
