#include "device/driver.h"

#include "base/os/rawio.h"
#include "device/context.h"
#include "device/lock.h"
#include "device/log.h"
#include "device/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The device's descriptor is an empty file with no name and this odd mode. Recognising it by that,
 * and not by its number, holds up when the program duplicates or closes it. */
enum {
    DEVICE_MODE = S_IFREG | S_ISVTX | S_IRUSR | S_IWGRP,
};

static atomic_bool was_opened;
static struct settings settings;

static void part_from_parent(void)
{
    memory_part_from_parent();
    contexts_part_from_parent();
    device_lock_reset();
}

/* Unless told otherwise, XRT syncs by flushing the processor's caches, which no driver sees. It
 * reads this key once, at its first sync. The handle leads past any interposed function. */
static bool ask_xrt_for_syncs(struct error *error)
{
    static atomic_flag asked = ATOMIC_FLAG_INIT;
    void *xrt = dlopen("libxrt_coreutil.so.2", RTLD_LAZY | RTLD_NOLOAD);
    if (!xrt)
        return true;
    int (*set)(const char *, const char *) = dlsym(xrt, "xrtIniStringSet");
    bool ok =
        atomic_flag_test_and_set(&asked) || (set && set("Debug.force_driver_sync", "true") == 0);
    dlclose(xrt);
    return ok || fail(error, "this XRT does not let Debug.force_driver_sync be set");
}

static bool prepare(struct error *error)
{
    struct settings current;
    if (!settings_read(&current, error) || !ask_xrt_for_syncs(error))
        return false;
    bool is_first = !atomic_exchange(&was_opened, true);
    if (is_first)
        pthread_atfork(device_lock, device_unlock, part_from_parent);
    device_lock();
    settings = current;
    if (is_first && settings.memory == MEMORY_SHARED)
        memory_share_with_host();
    device_unlock();
    return true;
}

int driver_open(int flags)
{
    struct error error;
    if (!prepare(&error)) {
        log_complaint(&error);
        errno = EINVAL;
        return -1;
    }
    int descriptor = memfd_create("weft-device", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (descriptor >= 0 && fchmod(descriptor, DEVICE_MODE & ~S_IFMT) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* Past libc, or a recorder would count each request as a storage call of the program's. */
bool driver_owns(int descriptor)
{
    struct stat status = {0};
    return was_opened && descriptor >= 0 && KERNEL(fstat, descriptor, (uintptr_t)&status) == 0 &&
           status.st_mode == DEVICE_MODE && status.st_nlink == 0 && status.st_size == 0;
}

static int answer(const struct query_request *request, const void *data, size_t size)
{
    if (request->answer_size < size || !request->answer)
        return EINVAL;
    memcpy((void *)(uintptr_t)request->answer, data, size);
    return 0;
}

static int query(const struct query_request *request)
{
    static const struct array_shape shape = {.columns = 8,
                                             .rows = 6,
                                             .version = {1, 1},
                                             .core = {4, .first_row = 2},
                                             .memory = {1, .first_row = 1},
                                             .shim = {.rows = 1}};
    static const uint32_t firmware_version[4] = {VERSION_NUMBERS};
    static const uint64_t default_power_mode = 0;
    switch (request->parameter) {
    case QUERY_ARRAY_SHAPE:
        return answer(request, &shape, sizeof shape);
    case QUERY_ARRAY_VERSION:
        return answer(request, shape.version, sizeof shape.version);
    case QUERY_FIRMWARE_VERSION:
        return answer(request, firmware_version, sizeof firmware_version);
    case QUERY_POWER_MODE:
        return answer(request, &default_power_mode, sizeof default_power_mode);
    default:
        return EOPNOTSUPP;
    }
}

union request {
    struct handle_request object;
    struct create_context_request create_context;
    struct configure_context_request configure_context;
    struct create_buffer_request create_buffer;
    struct describe_buffer_request describe_buffer;
    struct sync_buffer_request sync_buffer;
    struct submit_request submit;
    struct query_request query;
    struct wait_request wait;
};

static int serve(unsigned number, union request *request)
{
    switch (number) {
    case REQUEST_CREATE_CONTEXT:
        return context_create(&request->create_context, &settings);
    case REQUEST_CONFIGURE_CONTEXT:
        return context_configure(&request->configure_context);
    case REQUEST_DESTROY_CONTEXT:
        return context_destroy(request->object.handle);
    case REQUEST_SUBMIT:
        return context_submit(&request->submit);
    case REQUEST_WAIT:
        return context_wait(&request->wait);
    case REQUEST_CREATE_BUFFER:
        return memory_create(&request->create_buffer);
    case REQUEST_DESCRIBE_BUFFER:
        return memory_describe(&request->describe_buffer);
    case REQUEST_SYNC_BUFFER:
        return memory_sync(&request->sync_buffer);
    case REQUEST_CLOSE_BUFFER:
        return memory_close(request->object.handle);
    case REQUEST_QUERY:
        return query(&request->query);
    default:
        return EOPNOTSUPP;
    }
}

/* Works on a copy of the size that the request states, as the kernel does, so that a structure may
 * be shorter or longer than ours. */
static int serve_copy(unsigned long code, void *argument)
{
    if (_IOC_TYPE(code) != DRM_IOCTL_TYPE)
        return ENOTTY;
    if (!argument)
        return EFAULT;
    union request request;
    size_t size = _IOC_SIZE(code) < sizeof request ? _IOC_SIZE(code) : sizeof request;
    memset(&request, 0, sizeof request);
    memcpy(&request, argument, size);
    device_lock();
    int failure = serve(_IOC_NR(code), &request);
    device_unlock();
    if (_IOC_DIR(code) & _IOC_READ)
        memcpy(argument, &request, size);
    return failure;
}

int driver_ioctl(unsigned long request, void *argument)
{
    /* ioctl is no cancellation point, but the waits in here are. */
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int failure = serve_copy(request, argument);
    pthread_setcancelstate(cancel_state, NULL);
    errno = failure ? failure : saved_errno;
    return failure ? -1 : 0;
}

void *driver_mmap(void *address, size_t size, int protection, int flags, off_t offset)
{
    device_lock();
    int failure = memory_map(&address, size, protection, flags & MAP_FIXED, (uint64_t)offset);
    device_unlock();
    if (!failure)
        return address;
    errno = failure;
    return MAP_FAILED;
}
