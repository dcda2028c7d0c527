#include "tracer/tracer.h"

#include "base/os/folder.h"
#include "base/text/text.h"
#include "launch/process/variables.h"
#include "tracer/stops.h"
#include "tracer/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_US = 500,
    PAUSES = 1000,
};

/* It must outlast whatever ends the job's processes, and keep none of their pipes open. */
static int trace(int socket, const struct destination *destination)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "weft-tracer");
    dup2(socket, STDIN_FILENO);
    close_from(STDOUT_FILENO);
    int nothing = open("/dev/null", O_WRONLY);
    dup2(nothing, STDERR_FILENO);
    pid_t command;
    if (read(STDIN_FILENO, &command, sizeof command) != sizeof command)
        return 0;
    streams_prepare(destination);
    int cause = stops_seize(command) ? 0 : errno;
    send(STDIN_FILENO, &cause, sizeof cause, MSG_NOSIGNAL);
    if (!cause)
        stops_follow();
    return cause;
}

bool tracer_start(struct tracer *tracer, const struct destination *destination, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot trace system calls");
    *tracer = (struct tracer){fork(), ends[0]};
    if (tracer->pid == 0)
        _exit(trace(ends[1], destination));
    close(ends[1]);
    return tracer->pid > 0 || fail_errno(error, "cannot trace system calls");
}

void tracer_attach(void *context)
{
    const struct tracer *tracer = context;
    pid_t self = getpid();
    int cause = EPIPE;
    prctl(PR_SET_PTRACER, tracer->pid); /* where only ancestors may trace */
    if (send(tracer->socket, &self, sizeof self, MSG_NOSIGNAL) == sizeof self &&
        read(tracer->socket, &cause, sizeof cause) == sizeof cause && !cause)
        setenv(VARIABLE_TRACER, id_text((uint64_t)tracer->pid).text, true);
    else
        dprintf(STDERR_FILENO,
                "weft: cannot trace system calls: %s; the command runs without that\n",
                strerror(cause));
}

/* It stays for as long as any process outlives the command. */
bool tracer_finish(struct tracer *tracer, struct error *gap)
{
    int status = 0;
    close(tracer->socket);
    for (int i = 0; i < PAUSES && waitpid(tracer->pid, &status, WNOHANG) == 0; i++)
        usleep(PAUSE_US);
    if (WIFSIGNALED(status))
        return fail(gap, "the tracer was killed, so later system calls without libc are missing");
    return !status || fail(gap, "system calls without libc could not be traced: %s",
                           strerror(WEXITSTATUS(status)));
}
