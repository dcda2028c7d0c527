#include "store/write/side_folder.h"

#include "base/os/rawio.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    OPEN_TRIES = 3, /* another node may remove the folder while it is empty */
};

static struct file_name folder_name(const struct destination *destination)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path, "%s" SIDE_FOLDER_ENDING, destination->path);
    return name;
}

struct file_name side_folder_name(const struct destination *destination, uint64_t id)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path,
             "%s" SIDE_FOLDER_ENDING "/%016" PRIx64 "-%016" PRIx64 ".weft", destination->path,
             destination->place.launch, id);
    return name;
}

void side_folder_make(const struct destination *destination)
{
    int fd = destination_open(destination, folder_name(destination).path, O_DIRECTORY | O_CREAT);
    if (fd >= 0)
        raw_close(fd);
}

int side_folder_open(const struct destination *destination, const char *path)
{
    for (int tries = 1;; tries++) {
        int fd = destination_open(destination, path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
        if (fd >= 0 || errno != ENOENT || tries == OPEN_TRIES)
            return fd;
        side_folder_make(destination);
    }
}

bool side_folder_append(const struct destination *destination, const void *data, size_t size,
                        struct error *error)
{
    struct file_name name = side_folder_name(destination, destination->place.site);
    struct stat status;
    raw_stat(AT_FDCWD, name.path, &status);
    /* One rank's limit must not leave a torn chunk in a file that the others share. */
    return (raw_is_within_size_limit((uint64_t)status.st_size + size) &&
            destination_write(side_folder_open(destination, name.path), data, size)) ||
           fail_errno(error, "cannot write %s" SIDE_FOLDER_ENDING, destination->path);
}

/* These names sort after the others, so readers prefer the others' chunks. */
struct file_name side_folder_saved_name(const struct destination *destination,
                                        enum saved_file which)
{
    static const char *const endings[SAVED_FILES] = {".weft", "-spools.weft", "-spools.part"};
    struct file_name name;
    snprintf(name.path, sizeof name.path, "%s" SIDE_FOLDER_ENDING "/saved-%016" PRIx64 "%s",
             destination->path, destination->keeper, endings[which]);
    return name;
}

void side_folder_remove_saved(const struct destination *destination)
{
    bool has_removed = false;
    for (enum saved_file which = 0; which < SAVED_FILES; which++)
        has_removed |= KERNEL(unlinkat, AT_FDCWD,
                              (uintptr_t)side_folder_saved_name(destination, which).path) == 0;
    if (has_removed)
        KERNEL(unlinkat, AT_FDCWD, (uintptr_t)folder_name(destination).path, AT_REMOVEDIR);
}
