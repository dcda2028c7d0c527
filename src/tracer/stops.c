#include "tracer/stops.h"

#include "arch/abi.h"
#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/os/process.h"
#include "base/os/program.h"
#include "base/os/system_calls.h"
#include "tracer/calls.h"
#include "tracer/rings.h"
#include "tracer/shield.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
              PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC,
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
    PAUSE_US = 100,
    PAUSES = 1000,
};

/* PTRACE_GET_SYSCALL_INFO, which the headers of glibc 2.28 lack. */
enum {
    GET_CALL_INFO = 0x420e,
    AT_ENTRY = 1,
    AT_EXIT = 2,
};

struct call_info {
    uint8_t op;
    uint32_t arch;
    uint64_t instruction_pointer, stack_pointer;
    union {
        uint64_t number;
        int64_t result;
    };
    uint64_t arguments[6];
};

static struct idmap threads; /* by id */

static struct traced_thread *add_thread(pid_t id, struct traced_process *process)
{
    struct traced_thread *thread = xcalloc(1, sizeof *thread);
    *thread = (struct traced_thread){id, .process = process};
    process->thread_count++;
    require_memory(idmap_put(&threads, (uint64_t)id, thread));
    return thread;
}

/* The kernel reports a process's first thread last, with the process's status. */
static void remove_thread(pid_t id, struct ending ending, const struct rusage *usage)
{
    struct traced_thread *thread = idmap_remove(&threads, (uint64_t)id);
    if (!thread)
        return;
    call_abandon(thread);
    if (--thread->process->thread_count == 0) {
        rings_free(thread->process);
        process_end(thread->process, ending, usage);
    }
    free(thread);
}

static struct traced_process *process_with(pid_t pid)
{
    const struct traced_thread *first = idmap_get(&threads, (uint64_t)pid);
    return first ? first->process : NULL;
}

/* A new thread's first stop and its parent's come in either order. NULL if it has gone. */
static struct traced_thread *thread_with(pid_t id)
{
    struct traced_thread *thread = idmap_get(&threads, (uint64_t)id);
    char status[512];
    if (thread || !process_read(id, "status", status, sizeof status) ||
        (pid_t)status_number(status, "\nTracerPid:", 10) != getpid())
        return thread;
    pid_t pid = (pid_t)status_number(status, "\nTgid:", 10),
          parent = (pid_t)status_number(status, "\nPPid:", 10);
    return add_thread(id, process_with(pid) ?: process_begin(pid, parent, process_with(parent)));
}

bool stops_seize(pid_t command)
{
    if (ptrace(PTRACE_SEIZE, command, 0, OPTIONS) != 0)
        return false;
    struct traced_thread *thread = thread_with(command);
    if (thread)
        thread->process->is_wefts = true;
    return ptrace(PTRACE_INTERRUPT, command, 0, 0) == 0;
}

static int signal_to_deliver(int status)
{
    return status >> 16 || WSTOPSIG(status) == AT_SYSTEM_CALL ? 0 : WSTOPSIG(status);
}

static void detach(pid_t id, int status)
{
    struct traced_thread *thread = idmap_get(&threads, (uint64_t)id);
    if (thread)
        shield_lower(thread);
    ptrace(PTRACE_DETACH, id, 0, signal_to_deliver(status));
    remove_thread(id, (struct ending){0}, NULL);
}

/* Its threads are detached as each stops. All but `stopped` get a moment for that. */
static void let_go(struct traced_process *process, pid_t stopped, const char *gap)
{
    pid_t *ids = NULL;
    size_t count = 0, position = 0;
    if (!process)
        return;
    process->is_let_go = true;
    stream_state_gap(&process->stream, gap);
    for (const struct traced_thread *thread; (thread = idmap_next(&threads, &position));)
        if (thread->process == process && thread->id != stopped &&
            ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0)
            *APPEND(ids, count) = thread->id;
    for (size_t i = 0, pauses = 0; i < count && pauses < PAUSES;) {
        int status;
        pid_t changed = waitpid(ids[i], &status, __WALL | WNOHANG);
        if (changed > 0)
            detach(changed, status);
        if (changed == 0)
            usleep(PAUSE_US);
        i += changed != 0;
        pauses += changed == 0;
    }
    free(ids);
}

static bool gains_rights(const struct traced_thread *thread, uint64_t address)
{
    char path[PATH_MAX] = "";
    thread_peek(thread, address, path, sizeof path - 1);
    char *seen = xformat("/proc/%d/%s/%s", thread->id, *path == '/' ? "root" : "cwd", path);
    bool gains = program_inspect(seen, false, &(struct error){0}) == PROGRAM_IS_PRIVILEGED;
    free(seen);
    return gains;
}

/* Under a tracer a program gains no rights by an exec, and can have no other tracer. */
static void give_way(struct traced_thread *thread, uint64_t number, const uint64_t arguments[6])
{
    static const char debugged[] = "a process was left to a debugger of its own, so its later "
                                   "system calls without libc are missing";
    if (number == SYS_execve && geteuid() != 0 && gains_rights(thread, arguments[0]))
        let_go(thread->process, thread->id,
               "a setuid program was not traced, so that it keeps its rights");
    else if ((number == SYS_ptrace && arguments[0] == PTRACE_TRACEME) ||
             (number == SYS_clone && arguments[0] & CLONE_UNTRACED))
        let_go(thread->process, thread->id, debugged);
    else if (number == SYS_ptrace &&
             (arguments[0] == PTRACE_ATTACH || arguments[0] == PTRACE_SEIZE))
        let_go(process_with((pid_t)arguments[1]), thread->id, debugged);
}

static void take_system_call(struct traced_thread *thread)
{
    struct call_info info = {0};
    if (ptrace((enum __ptrace_request)GET_CALL_INFO, thread->id, sizeof info, &info) <= 0 ||
        info.arch != AUDIT_ARCHITECTURE) {
        if (errno != ESRCH)
            stream_state_gap(
                &thread->process->stream,
                "the system calls of a 32-bit program, or on Linux before 5.3, cannot be read");
        return;
    }
    if (info.op == AT_EXIT) {
        call_leave(thread, info.result);
        shield_lower(thread);
    }
    if (info.op != AT_ENTRY)
        return;
    const uint64_t *arguments = info.arguments;
    if (info.number == SYS_exit_group || info.number == SYS_execve)
        rings_settle(thread);
    call_enter(thread, info.number, arguments, info.instruction_pointer - 1);
    shield_raise(thread, info.number, arguments);
    if (info.number == SYS_tgkill)
        shield_admit(idmap_get(&threads, arguments[1]), arguments[2]);
    give_way(thread, info.number, arguments);
}

/* Whichever thread made an exec, it goes on under the first one's id. */
static void take_event(struct traced_thread *thread, int event)
{
    unsigned long other = 0;
    ptrace(PTRACE_GETEVENTMSG, thread->id, 0, &other);
    if (event != PTRACE_EVENT_EXEC) {
        thread_with((pid_t)other);
        return;
    }
    if ((pid_t)other != thread->id)
        remove_thread((pid_t)other, (struct ending){0}, NULL);
    call_abandon(thread);
    thread->shielded = 0;
    rings_free(thread->process);
    process_become_other_program(thread->process);
}

static void take_stop(pid_t id, int status)
{
    struct traced_thread *thread = thread_with(id);
    int event = status >> 16, signal = WSTOPSIG(status);
    if (thread && !thread->process->is_let_go && signal == AT_SYSTEM_CALL)
        take_system_call(thread);
    else if (thread && event && event != PTRACE_EVENT_STOP)
        take_event(thread, event);
    if (!thread || thread->process->is_let_go)
        detach(id, status);
    else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) /* by job control, and it stays so */
        ptrace(PTRACE_LISTEN, id, 0, 0);
    else
        ptrace(PTRACE_SYSCALL, id, 0, signal_to_deliver(status));
}

void stops_follow(void)
{
    int status;
    struct rusage usage;
    for (pid_t id; (id = wait4(-1, &status, __WALL, &usage)) > 0 || errno == EINTR;) {
        if (id > 0 && WIFSTOPPED(status))
            take_stop(id, status);
        else if (id > 0)
            remove_thread(id,
                          (struct ending){.kind = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_EXIT,
                                          .status = WIFSIGNALED(status) ? WTERMSIG(status)
                                                                        : WEXITSTATUS(status)},
                          &usage);
    }
}
