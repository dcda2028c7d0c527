#include "probe/storage/paths.h"

#include "base/os/rawio.h"
#include "probe/core/private_stack.h"
#include "probe/storage/descriptors.h"
#include "probe/storage/working_folder.h"

#include <string.h>

#define UNREACHABLE "/(unreachable)"

enum {
    LONGEST_NAME = 3 * PATH_MAX, /* openat can go deeper; such names share their start */
};

static char *write_folder(int folder, char *name)
{
    const struct io_file *file = folder == AT_FDCWD ? NULL : descriptor_of(folder)->file;
    if (file && file->number)
        return stpcpy(name, file->name);
    size_t length = file ? read_kernel_name(folder, name) : working_folder_read(name);
    return length > 0 && name[0] == '/' ? name + length : stpcpy(name, UNREACHABLE);
}

static void append_components(const char *name, char *end, const char *path)
{
    end -= end == name + 1;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if ((size_t)(end - name) + length >= LONGEST_NAME)
            break;
        if (length > 1 || (length == 1 && *path != '.'))
            end = mempcpy(stpcpy(end, "/"), path, length);
    }
    stpcpy(end, end == name ? "/" : "");
}

struct io_file *file_at(int folder, const char *path)
{
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    append_components(name, *path == '/' ? name : write_folder(folder, name), path);
    struct io_file *file = file_named(name);
    scratch_give_back(name);
    return file;
}
