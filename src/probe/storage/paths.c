#include "probe/storage/paths.h"

#include "base/os/process.h"
#include "base/os/rawio.h"
#include "probe/core/private_stack.h"
#include "probe/storage/descriptors.h"
#include "probe/storage/working_folder.h"
#include "storage/record/file_status.h"
#include "storage/record/pattern.h"

#include <string.h>

static char *write_folder(int folder, char *name)
{
    const struct io_file *file = folder == AT_FDCWD ? NULL : descriptor_of(folder)->file;
    if (file && file->number)
        return stpcpy(name, file->name);
    size_t length = file ? read_kernel_name(folder, name) : working_folder_read(name);
    return length > 0 && name[0] == '/' ? name + length : stpcpy(name, UNREACHABLE);
}

struct io_file *file_below(const char *folder, const char *path)
{
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    path_append(name, *path == '/' ? name : stpcpy(name, *folder == '/' ? folder : UNREACHABLE),
                path);
    struct io_file *file = file_named(name);
    scratch_give_back(name);
    return file;
}

struct io_file *file_at(int folder, const char *path)
{
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    path_append(name, *path == '/' ? name : write_folder(folder, name), path);
    struct io_file *file = file_named(name);
    scratch_give_back(name);
    return file;
}

/* After a link or a rename, the name without its last part may lead elsewhere. */
struct io_file *file_above(int folder, int fd)
{
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    *write_folder(folder, name) = 0;
    char *slash = strrchr(name, '/') ?: name;
    slash[slash == name] = 0;
    struct file_status named, opened;
    bool leads_there = *name == '/' && file_status_read(AT_FDCWD, name, &named) &&
                       file_status_read(fd, "", &opened) && named.inode == opened.inode &&
                       named.device == opened.device;
    struct io_file *file = leads_there ? file_named(name) : NULL;
    scratch_give_back(name);
    return file ?: file_behind(fd);
}
