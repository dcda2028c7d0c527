/* The probe's own forms of libc's plain system calls. All code in the probe is linked with these,
 * so that none of its calls passes by `kernel_filter`, or is taken for the program's by a
 * sanitizer.
 */
#include "base/os/rawio.h"
#include "probe/core/libc_call.h"

#define DIRECT(name, answer)                                                                       \
    __attribute__((visibility("hidden"))) long direct_##name(word a, word b, word c,               \
                                                             word d) __asm__(#name);               \
    long direct_##name(word a, word b, word c, word d)                                             \
    {                                                                                              \
        (void)a, (void)b, (void)c, (void)d;                                                        \
        return (answer);                                                                           \
    }

/* A process that may not ask any more is most likely the one that last could. */
static long process_id(void)
{
    static atomic_long latest;
    long answer = KERNEL(getpid, 0);
    if (answer > 0 && !kernel_filter && latest != answer)
        latest = answer;
    return answer > 0 ? answer : latest;
}

// clang-format off
DIRECT(geteuid,     KERNEL(geteuid, 0))
DIRECT(getgid,      KERNEL(getgid, 0))
DIRECT(getpid,      process_id())
DIRECT(getppid,     KERNEL(getppid, 0))
DIRECT(getrlimit,   RAW(prlimit64, 0, a, 0, b))
DIRECT(getrusage,   RAW(getrusage, a, b))
DIRECT(getuid,      KERNEL(getuid, 0))
DIRECT(sched_yield, RAW(sched_yield, 0))
DIRECT(setrlimit,   RAW(prlimit64, 0, a, b, 0))
// clang-format on
