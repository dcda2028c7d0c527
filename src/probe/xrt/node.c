/* A program can drive an accelerator's node by ioctl, with no XRT. That is stated as a gap. */
#include "base/os/rawio.h"
#include "probe/core/core.h"
#include "probe/core/libc_call.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum {
    DRM_IOCTL_TYPE = 'd',
    FIRST_DRIVER_REQUEST = 0x40, /* those below are the same for every DRM driver */
    ACCEL_MAJOR = 261,
    KNOWN_CALLERS = 64,
};

/* XRT calls from a few places, and often. */
static const void *_Atomic known_callers[KNOWN_CALLERS];
static atomic_size_t caller_count;

static bool is_known(const void *caller)
{
    for (size_t i = 0; i < KNOWN_CALLERS; i++)
        if (atomic_load_explicit(&known_callers[i], memory_order_relaxed) == caller)
            return true;
    return false;
}

/* Also for the software device, which may take a request before the probe sees it. */
EXPORT void weft_probe_saw_request(const void *caller)
{
    if (is_known(caller) || !probe_is_listening())
        return;
    int saved_errno = errno;
    Dl_info library;
    const char *name = dladdr(caller, &library) ? basename(library.dli_fname) : "";
    if (strncmp(name, "libxrt_", 7) != 0 && strncmp(name, "libweft-", 8) != 0)
        probe_state_gap("an accelerator's node was driven by ioctl, without XRT; what ran on it "
                        "that way is not recorded");
    known_callers[caller_count++ % KNOWN_CALLERS] = caller;
    errno = saved_errno;
}

/* A GPU's node takes such requests too. One that is no device at all is some stand-in's. */
static bool is_accelerator(int descriptor)
{
    struct stat status = {0};
    return KERNEL(fstat, descriptor, (uintptr_t)&status) == 0 &&
           (!S_ISCHR(status.st_mode) || major(status.st_rdev) == ACCEL_MAJOR);
}

static long observe_request(const struct libc_call *call, const void *caller)
{
    long result = invoke_int(call);
    word request = call->arguments[1];
    if (result == 0 && _IOC_TYPE(request) == DRM_IOCTL_TYPE &&
        _IOC_NR(request) >= FIRST_DRIVER_REQUEST && !is_known(caller) &&
        is_accelerator((int)call->arguments[0]))
        weft_probe_saw_request(caller);
    return result;
}

WRAP(ioctl, observe_request(call, __builtin_return_address(0)))
