/* Programs and libraries reach through `syscall` for what their libc once lacked. */
#include "base/os/rawio.h"
#include "base/os/system_calls.h"
#include "probe/core/confinement.h"
#include "probe/core/core.h"
#include "probe/posix/async.h"
#include "probe/posix/locks.h"
#include "probe/posix/mappings.h"
#include "probe/posix/posix.h"
#include "probe/posix/rings.h"
#include "probe/storage/working_folder.h"

static struct real real_syscall = {.name = "syscall"};

__attribute__((constructor)) static void find_syscall(void)
{
    real_function(&real_syscall);
}

EXPORT long wrap_syscall(word number, word a, word b, word c, word d, word e,
                         word f) __asm__("syscall");
long wrap_syscall(word number, word a, word b, word c, word d, word e, word f)
{
    /* An allocator that is starting must not be led into the recorder. */
    if (!real_syscall.function && !probe_epoch()) {
        long answer = kernel_call((long)number, (const word[6]){a, b, c, d, e, f});
        return (unsigned long)answer > -4096UL ? with_errno(answer) : answer;
    }
    const struct libc_call *call = &(struct libc_call){&real_syscall, {number, a, b, c, d, e, f}};
    switch ((int)number) {
    // clang-format off
    case SYS_openat:          return observe_open(call, a, b, c, d);
    case SYS_openat2:         return observe_open_how(call, a, b, c);
    case SYS_close:           return observe_close(call, a);
    case SYS_close_range:     return observe_close_range(call, a, b, c);
    case SYS_dup:             return observe_dup(call, a, -1);
    case SYS_dup3:            return observe_dup(call, a, b);
    case SYS_fcntl:           return observe_fcntl(call, a, b, c);
    case SYS_read:            return observe_transfer(call, OP_READ, a, b, c, CURRENT_OFFSET);
    case SYS_write:           return observe_transfer(call, OP_WRITE, a, b, c, CURRENT_OFFSET);
    case SYS_pread64:         return observe_transfer(call, OP_READ, a, b, c, d);
    case SYS_pwrite64:        return observe_transfer(call, OP_WRITE, a, b, c, d);
    case SYS_readv:           return observe_vector(call, OP_READ, a, b, c, CURRENT_OFFSET, 0);
    case SYS_writev:          return observe_vector(call, OP_WRITE, a, b, c, CURRENT_OFFSET, 0);
    case SYS_preadv:          return observe_vector(call, OP_READ, a, b, c, d, 0);
    case SYS_pwritev:         return observe_vector(call, OP_WRITE, a, b, c, d, 0);
    case SYS_preadv2:         return observe_vector(call, OP_READ, a, b, c, d, f);
    case SYS_pwritev2:        return observe_vector(call, OP_WRITE, a, b, c, d, f);
    case SYS_splice:          return observe_splice(call, a, b, c, d, e);
    case SYS_copy_file_range: return observe_copy(call, a, b, c, d, e);
    case SYS_sendfile:        return observe_copy(call, b, c, a, 0, d);
    case SYS_lseek:           return observe_seek(call, a);
    case SYS_mmap:            return observe_mmap(call, call->arguments + 1);
    case SYS_munmap:          return observe_munmap(call, call->arguments + 1);
    case SYS_mremap:          return observe_mremap(call, call->arguments + 1);
    case SYS_madvise:         return observe_madvise(call, call->arguments + 1);
    case SYS_msync:           return observe_msync(call, call->arguments + 1);
    case SYS_flock:           return observe_flock(call, a, b);
    case SYS_syncfs:          return observe_fd(call, OP_SYNC, a, 0, 0);
    case SYS_sync_file_range: return observe_fd(call, OP_SYNC, a, b, c);
    case SYS_fadvise64:
    case SYS_readahead:       return observe_fd(call, OP_ADVISE, a, b, c);
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:      return observe_path(call, OP_INQUIRE, a, b, 0);
    case SYS_getxattr:
    case SYS_lgetxattr:
    case SYS_statfs:          return observe_path(call, OP_INQUIRE, AT_FDCWD, a, 0);
    case SYS_fchmodat:
    case SYS_fchownat:
    case SYS_utimensat:       return observe_path(call, OP_CHANGE, a, b, 0);
    case SYS_mkdirat:         return observe_path(call, OP_MKDIR, a, b, 0);
    case SYS_linkat:          return observe_link(call, a, b, c, d);
    case SYS_newfstatat:
    case SYS_statx:           return observe_path(call, OP_STAT, a, b, 0);
    case SYS_fstat:           return observe_fd(call, OP_STAT, a, 0, 0);
    case SYS_fsync:           return observe_fd(call, OP_FSYNC, a, 0, 0);
    case SYS_fdatasync:       return observe_fd(call, OP_FDSYNC, a, 0, 0);
    case SYS_ftruncate:       return observe_fd(call, OP_TRUNCATE, a, 0, b);
    case SYS_fallocate:       return observe_fd(call, OP_ALLOCATE, a, c, d);
    case SYS_getdents64:      return observe_fd(call, OP_LIST, a, 0, 0);
    case SYS_renameat:
    case SYS_renameat2:       return observe_rename(call, a, b, c, d);
    case SYS_unlinkat:        return observe_path(call, OP_REMOVE, a, b, 0);
    case SYS_io_submit:       return observe_kernel_submit(call, b, c);
    case SYS_io_getevents:
    case SYS_io_pgetevents:   return observe_kernel_events(call, d);
    case SYS_io_uring_setup:  return observe_ring_setup(call, b);
    case SYS_io_uring_enter:  return observe_ring_enter(call, a, d);
    case SYS_io_uring_register: return observe_ring_register(call, a, b, c, d);
    case SYS_chdir:
    case SYS_fchdir:
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_setns:           return working_folder_changed(invoke(call));
    case SYS_prctl:           return observe_prctl(call, a, b, c);
    case SYS_seccomp:         return observe_seccomp(call, a, c);
#ifdef SYS_open /* newer machines have only the forms above */
    case SYS_open:            return observe_open(call, AT_FDCWD, a, b, c);
    case SYS_creat:           return observe_open(call, AT_FDCWD, a, O_WRONLY | O_CREAT | O_TRUNC, b);
    case SYS_dup2:            return observe_dup(call, a, b);
    case SYS_stat:
    case SYS_lstat:           return observe_path(call, OP_STAT, AT_FDCWD, a, 0);
    case SYS_getdents:        return observe_fd(call, OP_LIST, a, 0, 0);
    case SYS_fork:
#endif
    // clang-format on
    case SYS_clone:
    case SYS_clone3:
        note_sharing();
        return invoke(call);
    default:
        return invoke(call);
    }
}
