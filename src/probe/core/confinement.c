#include "probe/core/confinement.h"

#include "arch/abi.h"
#include "base/os/rawio.h"
#include "probe/core/arena.h"
#include "probe/core/bpf.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/offsets.h"
#include "probe/storage/ticks.h"
#include "probe/storage/working_folder.h"
#include "probe/storage/writer.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

/* A filter may be one thread's alone. It is heeded on all. */
struct filter {
    const struct filter *earlier;
    atomic_size_t length; /* 0 if the kernel refused it */
    struct sock_filter program[];
};

static const struct filter *_Atomic latest;

/* Those that the probe makes in a process that is no rank. */
static const short own_calls[] = {
    SYS_close,          SYS_faccessat,       SYS_fcntl,       SYS_fgetxattr,
    SYS_flock,          SYS_fstat,           SYS_ftruncate,   SYS_futex,
    SYS_getcwd,         SYS_getdents64,      SYS_geteuid,     SYS_getgid,
    SYS_getpid,         SYS_getppid,         SYS_getrandom,   SYS_getrusage,
    SYS_gettid,         SYS_getuid,          SYS_getxattr,    SYS_lseek,
    SYS_madvise,        SYS_mkdirat,         SYS_mmap,        SYS_mprotect,
    SYS_mremap,         SYS_munmap,          SYS_nanosleep,   SYS_newfstatat,
    SYS_openat,         SYS_prctl,           SYS_pread64,     SYS_prlimit64,
    SYS_read,           SYS_readlinkat,      SYS_renameat,    SYS_rt_sigaction,
    SYS_rt_sigprocmask, SYS_rt_sigtimedwait, SYS_sched_yield, SYS_statfs,
    SYS_statx,          SYS_truncate,        SYS_uname,       SYS_unlinkat,
    SYS_write,          SYS_mincore,
};

static bool is_harmless(long number, const uintptr_t arguments[6], bool *depends)
{
    struct seccomp_data call = {(int)number, AUDIT_ARCHITECTURE, (uintptr_t)is_harmless, {0}};
    memcpy(call.args, arguments, sizeof call.args);
    for (const struct filter *filter = latest; filter; filter = filter->earlier) {
        size_t length = filter->length;
        uint32_t action =
            length ? bpf_run(filter->program, length, &call, depends) & SECCOMP_RET_ACTION_FULL
                   : SECCOMP_RET_ALLOW;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO)
            return false;
    }
    return true;
}

static bool permits(long number, const uintptr_t arguments[6])
{
    return is_harmless(number, arguments, &(bool){false});
}

bool confinement_allows_following(void)
{
    bool depends = false;
    for (size_t i = 0; latest && i < COUNT_OF(own_calls); i++)
        if (!is_harmless(own_calls[i], (const uintptr_t[6]){0}, &depends) || depends)
            return false;
    return true;
}

bool confinement_is_absent(void)
{
    return KERNEL(prctl, PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED;
}

void confinement_state_gap(void)
{
    if (!confinement_allows_following())
        probe_state_gap("a process confined itself with seccomp, so those that it started after "
                        "that may not be recorded");
}

static void prepare(void *unused)
{
    (void)unused;
    io_reserve_ahead();
    working_folder_remember();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (descriptor_of(fd)->file->number)
            offset_now(descriptor_of(fd));
    getpid(); /* which is remembered */
    char *scratch = scratch_take();
    if (scratch)
        scratch_give_back(scratch);
    struct collector *collector = probe_collector();
    if (collector) {
        collector->must_poll = true;
        collector_ring(collector);
    }
}

static long confine(const struct libc_call *call, const struct sock_fprog *program)
{
    int saved_errno = errno;
    size_t length = program && program->filter && program->len <= BPF_MAXINSNS ? program->len : 0;
    size_t size = length * sizeof *program->filter;
    struct filter *filter = length ? arena_take(sizeof *filter + size) : NULL;
    if (filter) {
        run_on_private_stack(prepare, NULL);
        memcpy(filter->program, program->filter, size);
        filter->length = length;
        filter->earlier = latest;
        while (!atomic_compare_exchange_weak(&latest, &filter->earlier, filter))
            continue;
        kernel_filter = permits;
    }
    errno = saved_errno;
    long result = invoke(call);
    if (filter && (int)result < 0)
        filter->length = 0;
    return result;
}

/* The processor's counter is then forbidden too, and with it the exact clock. */
static void give_up_counter(void)
{
    probe_state_gap("a process forbade itself the processor's counter, so its later times are "
                    "only as fine as the kernel's tick");
    ticks_go_without_counter();
}

static long confine_strictly(const struct libc_call *call)
{
    static struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    };
    /* The kernel refuses it to a process that has a filter, as in a container. */
    if (confinement_is_absent())
        give_up_counter();
    return confine(call, &(struct sock_fprog){COUNT_OF(program), program});
}

long observe_prctl(const struct libc_call *call, word option, word mode, word program)
{
    if ((int)option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
        give_up_counter();
    if ((int)option != PR_SET_SECCOMP)
        return invoke(call);
    return mode == SECCOMP_MODE_STRICT   ? confine_strictly(call)
           : mode == SECCOMP_MODE_FILTER ? confine(call, (const struct sock_fprog *)program)
                                         : invoke(call);
}

long observe_seccomp(const struct libc_call *call, word operation, word program)
{
    /* libseccomp tests for the call by asking for strict mode with a flag, which must fail. */
    bool has_flags = (unsigned)call->arguments[2];
    return (unsigned)operation == SECCOMP_SET_MODE_STRICT && !has_flags ? confine_strictly(call)
           : (unsigned)operation == SECCOMP_SET_MODE_FILTER
               ? confine(call, (const struct sock_fprog *)program)
               : invoke(call);
}

WRAP(prctl, observe_prctl(call, a, b, c))

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(confinement_state_gap, NULL, NULL);
}
