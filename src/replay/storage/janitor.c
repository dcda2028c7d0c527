#include "replay/storage/janitor.h"

#include "base/app/child/child.h"
#include "replay/storage/play/gates.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/* The pipe ends with the last of the replay's processes. */
__attribute__((noreturn)) static void clean_up(int pipe, const char *place,
                                               const struct root_name *root)
{
    struct target target = target_at(place);
    struct error error;
    setsid();
    while (read(pipe, &(char){0}, 1) != 0)
        continue;
    if (*root->text &&
        (!target.type->open(&target, &error) || target.type->remove_root(&target, root->text) != 0))
        fprintf(stderr, "weft: %s/%s may be left over\n", place, root->text);
    _exit(0);
}

__attribute__((noreturn)) static void stand_by(pid_t replay, pid_t janitor, const sigset_t *awaited,
                                               const sigset_t *original_mask)
{
    int status = 0, caught = SIGCHLD;
    while (waitpid(replay, &status, caught == SIGCHLD ? WNOHANG : 0) == 0)
        if (sigwait(awaited, &caught) == 0 && caught != SIGCHLD)
            kill(replay, SIGKILL);
    waitpid(janitor, NULL, 0);
    sigprocmask(SIG_SETMASK, original_mask, NULL);
    _exit(child_pass_on_status(caught == SIGCHLD ? status : W_EXITCODE(0, caught)));
}

struct root_name *janitor_start(const char *place, struct error *error)
{
    struct root_name *root = shared_alloc(sizeof *root);
    sigset_t awaited, original_mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &original_mask);
    int life[2];
    pid_t parent = getpid(), janitor = pipe2(life, O_CLOEXEC) == 0 ? fork() : -1;
    if (janitor == 0) {
        close(life[1]);
        clean_up(life[0], place, root);
    }
    pid_t replay = janitor > 0 ? fork() : -1;
    if (replay < 0) {
        error_set_errno(error, "cannot start the replay's processes");
        return NULL;
    }
    close(life[0]);
    if (replay > 0) {
        close(life[1]);
        stand_by(replay, janitor, &awaited, &original_mask);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(2);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    return root;
}
