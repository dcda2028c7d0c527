#include "base/app/child/job_control.h"

#include <fcntl.h>
#include <unistd.h>

static bool leads_group(void)
{
    return getpgrp() == getpid();
}

static bool has_taken_our_place(const struct job_control *control)
{
    return leads_group() && getpgid(control->child) == control->child;
}

/* In a pipeline, the other commands of our group may need the terminal. */
void job_control_begin(struct job_control *control, pid_t child)
{
    bool is_ours = leads_group() && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    *control = (struct job_control){child, is_ours ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1};
}

/* A process that has touched the terminal meanwhile was stopped for it. */
void job_control_follow(const struct job_control *control)
{
    if (control->terminal >= 0 && tcgetpgrp(control->terminal) == getpgrp() &&
        has_taken_our_place(control) && tcsetpgrp(control->terminal, control->child) == 0)
        killpg(control->child, SIGCONT);
}

pid_t job_control_target(const struct job_control *control, const siginfo_t *signal)
{
    int number = signal->si_signo;
    bool is_from_terminal = signal->si_code == SI_KERNEL &&
                            (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
    bool is_for_job = number == SIGHUP || number == SIGTSTP || number == SIGCONT;
    return (is_from_terminal || is_for_job) && has_taken_our_place(control) ? -control->child
                                                                            : control->child;
}

void job_control_end(struct job_control *control)
{
    if (control->terminal < 0)
        return;
    if (tcgetpgrp(control->terminal) == control->child)
        tcsetpgrp(control->terminal, getpgrp());
    close(control->terminal);
    control->terminal = -1;
}
