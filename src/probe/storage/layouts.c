#include "probe/storage/layouts.h"

#include "base/os/rawio.h"
#include "probe/core/private_stack.h"
#include "probe/storage/catalog.h"
#include "storage/record/lustre_attribute.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/xattr.h>

#define ATTRIBUTE "lustre.lov"

enum {
    REMEMBERED_DEVICES = 16,
};

/* Those that are no Lustre, so that each is asked only once. */
static _Atomic uint64_t other_devices[REMEMBERED_DEVICES];

void layout_examine(struct io_file *file, int fd, uint64_t device)
{
    _Atomic uint64_t *remembered = &other_devices[(device + (device >> 32)) % REMEMBERED_DEVICES];
    char *scratch = device && *remembered == device ? NULL : scratch_take();
    if (!scratch)
        return;
    int saved_errno = errno;
    /* A library that stands for a file system may serve the attribute. */
    bool was_muted = thread_appenders.is_muted;
    thread_appenders.is_muted = true;
    ssize_t size =
        kernel_filter ? RAW(fgetxattr, fd, (uintptr_t)ATTRIBUTE, (uintptr_t)scratch, XATTR_SIZE_MAX)
                      : fgetxattr(fd, ATTRIBUTE, scratch, XATTR_SIZE_MAX);
    thread_appenders.is_muted = was_muted;
    if (size < 0 && errno == EOPNOTSUPP)
        *remembered = device;
    if (size > 0) {
        file->has_growing_layout = lustre_attribute_may_grow(cursor_over(scratch, (size_t)size));
        catalog_add_layout(file, scratch, (size_t)size);
    }
    errno = saved_errno;
    scratch_give_back(scratch);
}
