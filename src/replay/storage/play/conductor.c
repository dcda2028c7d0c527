#include "replay/storage/play/conductor.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/os/rawio.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process or a thread that has been started. */
struct task {
    const struct playing *playing;
    size_t process;
    const struct planned_thread *thread; /* NULL for a whole process */
    struct open_file *slots;
    const struct lifetime *life;
    int64_t rank; /* only those of one rank wait for one another */
    pid_t pid;    /* 0 if it is a thread here */
    pthread_t handle;
    struct task *next;
};

static void play_process(const struct playing *playing, size_t number);

static void *run_task(void *context)
{
    const struct task *task = context;
    if (task->thread)
        play_thread(task->playing, task->process, task->thread, task->slots);
    else
        play_process(task->playing, task->process);
    return NULL;
}

/* With no `next`, for all. */
static void wait_for_earlier(struct task **running, const struct task *next)
{
    for (struct task *task; (task = *running);) {
        if (next && (task->rank != next->rank || !comes_after(next->life, task->life))) {
            running = &task->next;
            continue;
        }
        if (task->pid)
            waitpid(task->pid, NULL, 0);
        else
            pthread_join(task->handle, NULL);
        *running = task->next;
        free(task);
    }
}

/* The others might wait for ever at a gate that it has not signalled. */
static void notice_death(int number, siginfo_t *child, void *unused)
{
    static const char message[] = "weft: a process of the replay ended before its time\n";
    (void)number, (void)unused;
    if (child->si_code == CLD_EXITED && child->si_status == 0)
        return;
    raw_write_unsignalled(STDERR_FILENO, message, sizeof message - 1);
    _exit(2);
}

static void start_task(struct task **running, struct task planned, bool forks)
{
    wait_for_earlier(running, &planned);
    struct task *task = xcalloc(1, sizeof *task);
    *task = planned;
    task->next = *running;
    *running = task;
    if (!forks) {
        if ((errno = pthread_create(&task->handle, NULL, run_task, task)))
            abandon_replay("start a thread");
        return;
    }
    pid_t parent = getpid();
    if ((task->pid = fork()) < 0)
        abandon_replay("start a process");
    if (task->pid > 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent)
        run_task(task);
    _exit(0);
}

static void play_process(const struct playing *playing, size_t number)
{
    const struct planned_process *process = playing->plan->processes[number];
    struct open_file *slots = xcalloc(process->slot_count + 1, sizeof *slots);
    struct task *running = NULL;
    if (process->thread_count == 1)
        play_thread(playing, number, process->threads[0], slots);
    for (size_t i = 0; process->thread_count > 1 && i < process->thread_count; i++)
        start_task(&running,
                   (struct task){playing, number, process->threads[i], slots,
                                 .life = &process->threads[i]->life},
                   false);
    wait_for_earlier(&running, NULL);
    struct performer performer = {playing->target, playing->plan, .slots = slots};
    for (uint32_t slot = 1; slot <= process->slot_count; slot++)
        if (slots[slot].is_open)
            playing->target->type->perform(&performer,
                                           &(struct io_step){.slot = slot, .kind = OP_CLOSE});
    free(slots);
}

/* Not every MPI bears a fork, so a host with one process does without. */
static void *play_processes(void *context)
{
    struct playing *playing = context;
    const struct plan *plan = playing->plan;
    struct task *running = NULL;
    size_t own_count = 0;
    for (size_t i = 0; i < plan->process_count; i++)
        own_count += plan->processes[i]->host == plan->host;
    for (size_t i = 0; i < plan->process_count; i++) {
        const struct planned_process *process = plan->processes[i];
        if (process->host == plan->host && own_count == 1)
            play_process(playing, i);
        else if (process->host == plan->host)
            start_task(&running,
                       (struct task){playing, i, .life = &process->life,
                                     plan->is_parallel ? process->rank : 0},
                       playing->target->type->can_fork);
    }
    wait_for_earlier(&running, NULL);
    playing->figures->elapsed = clock_now() - playing->start;
    gates_dismiss_relay(&playing->gates);
    return NULL;
}

void conduct(struct playing *playing, const struct hosts *hosts)
{
    struct sigaction before, watching = {.sa_sigaction = notice_death,
                                         .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    pthread_t thread;
    fflush(NULL); /* or each child would */
    sigaction(SIGCHLD, &watching, &before);
    playing->start = clock_now();
    if (hosts->count == 1) {
        play_processes(playing);
    } else {
        if ((errno = pthread_create(&thread, NULL, play_processes, playing)))
            abandon_replay("start a thread");
        gates_relay(&playing->gates, hosts);
        pthread_join(thread, NULL);
    }
    sigaction(SIGCHLD, &before, NULL);
}
