#include "launch/supervise/keeper.h"

#include "base/os/clock.h"
#include "base/os/folder.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "launch/supervise/saving.h"
#include "store/write/append.h"
#include "store/write/side_folder.h"

#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
    TICK_MS = 2000,
    BLIND_TICK_MS = 100, /* where the kernel cannot tell of a process's end */
    /* The processes of a killed group take a moment to go, and to give up their spools. */
    DYING_PAUSES = 10,
    PAUSE_US = 10000,
    /* The intervals double from this one on, so that a short job does not lose all. */
    FIRST_SAVE_SECONDS = 30,
    /* Most programs end at once on SIGTERM, and need no copy. Others may take it as a warning, and
     * go on for long. */
    FIRST_URGENT_SAVE_MS = 100,
    URGENT_INTERVAL_MS = 500,
    URGENT_SECONDS = 600,
    DEADLINE_MARGIN_SECONDS = 2,
};

struct keeper {
    uint64_t id, interval;
    pid_t starter;
    bool holds_folder;
    struct spool_list spools;
    struct saving saving;
    int signals;
    uint64_t birth, next_save;
    struct range urgent;
    uint64_t stderr_until; /* 0 while the starter lives */
};

static uint64_t in_ms(uint64_t milliseconds)
{
    return clock_now() + milliseconds * NS_PER_MS;
}

static bool is_kept(const struct spool_header *header, void *keeper)
{
    return header->destination.keeper == ((const struct keeper *)keeper)->id;
}

static void look(struct keeper *keeper)
{
    spool_list_free(&keeper->spools);
    spool_list_find(&keeper->spools, is_kept, keeper);
}

/* The starter, for as long as it is one. */
static const struct listed_spool *living_leader(const struct keeper *keeper)
{
    const struct listed_spool *found = NULL;
    for (const struct listed_spool *spool = keeper->spools.items;
         spool < keeper->spools.items + keeper->spools.count; spool++)
        if (spool->is_alive && spool->header.is_leader &&
            (!found || spool->header.pid == keeper->starter))
            found = spool;
    return found;
}

static const struct listed_spool *leader_of(const struct keeper *keeper,
                                            const struct listed_spool *follower)
{
    for (const struct listed_spool *spool = keeper->spools.items;
         spool < keeper->spools.items + keeper->spools.count; spool++)
        if (spool->header.is_leader &&
            spool->header.destination.owner == follower->header.destination.owner)
            return spool;
    return NULL;
}

static bool has_dying_process(const struct keeper *keeper)
{
    for (const struct listed_spool *spool = keeper->spools.items;
         spool < keeper->spools.items + keeper->spools.count; spool++) {
        const struct listed_spool *leader =
            spool->header.is_leader ? NULL : leader_of(keeper, spool);
        if (spool->is_alive && leader && !leader->is_alive)
            return true;
    }
    return false;
}

/* A `weft record` sweeps better itself, since it knows how its command ended. */
static void sweep_if_dead(const struct keeper *keeper, const struct listed_spool *spool)
{
    const struct destination *destination = &spool->header.destination;
    const struct listed_spool *leader = spool->is_alive ? NULL : leader_of(keeper, spool);
    struct error ignored; /* the spool stays, for `weft recover` */
    if (spool->is_alive ||
        (leader && leader->is_alive && leader->header.stream == destination->owner))
        return;
    if (leader && !keeper->holds_folder)
        destination_restore(destination, STDIN_FILENO, &ignored);
    sweep(spool->path, &(struct sweeper){.flush = keeper->saving.flush}, &ignored);
}

static void tend_spools(struct keeper *keeper)
{
    look(keeper);
    for (int i = 0; i < DYING_PAUSES && has_dying_process(keeper); i++) {
        usleep(PAUSE_US);
        look(keeper);
    }
    for (int leaders = 0; leaders < 2; leaders++) {
        for (const struct listed_spool *spool = keeper->spools.items;
             spool < keeper->spools.items + keeper->spools.count; spool++) {
            if (spool->header.is_leader != leaders)
                continue;
            if (spool->is_alive)
                spool_mark_alive(spool->path);
            if (leaders && keeper->holds_folder)
                saving_guard_node_file(&keeper->saving, &spool->header.destination);
            sweep_if_dead(keeper, spool);
        }
    }
}

/* Once the last rank has removed the folder, a later one makes another, with another keeper. */
static bool has_lost_folder(const struct keeper *keeper)
{
    struct stat status;
    return keeper->holds_folder && fstat(STDIN_FILENO, &status) == 0 && status.st_nlink == 0;
}

/* A rank that has begun since the last look may have found the lock taken. */
static bool is_still_needed(struct keeper *keeper)
{
    if (has_lost_folder(keeper))
        return false;
    if (living_leader(keeper) || !keeper->holds_folder)
        return living_leader(keeper);
    flock(STDIN_FILENO, LOCK_UN);
    look(keeper);
    return living_leader(keeper) && flock(STDIN_FILENO, LOCK_EX | LOCK_NB) == 0;
}

static void plan_save(struct keeper *keeper, uint64_t last, uint64_t interval)
{
    keeper->next_save = last + interval;
    if (keeper->next_save > keeper->urgent.start && last < keeper->urgent.end)
        keeper->next_save = max_u64(keeper->urgent.start, last + URGENT_INTERVAL_MS * NS_PER_MS);
    if (!keeper->interval)
        keeper->next_save = UINT64_MAX;
}

static struct range urgent_from(uint64_t time)
{
    return range_at(time, (uint64_t)URGENT_SECONDS * NS_PER_SECOND);
}

static void save(struct keeper *keeper)
{
    const struct listed_spool *leader = living_leader(keeper);
    uint64_t start = clock_now();
    bool is_saved = saving_save(&keeper->saving, &keeper->spools);
    /* If the recording has ended meanwhile, its end came too early to remove these. */
    if (keeper->holds_folder ? has_lost_folder(keeper) : access(leader->path, F_OK) != 0)
        side_folder_remove_saved(&leader->header.destination);
    plan_save(keeper, start, min_u64(keeper->interval / (is_saved ? 1 : 8), start - keeper->birth));
    /* A slow file system is left alone for half of the time. */
    keeper->next_save = max_u64(keeper->next_save, start + 2 * (clock_now() - start));
}

/* When one rank fails, the launcher kills the others a moment later. */
static void release_stderr(struct keeper *keeper, const struct listed_spool *leader)
{
    if (!keeper->stderr_until && leader->header.pid != keeper->starter)
        keeper->stderr_until = in_ms(TICK_MS);
    if (keeper->stderr_until && clock_now() >= keeper->stderr_until)
        dup2(STDOUT_FILENO, STDERR_FILENO);
}

static void wait_for_change(struct keeper *keeper, pid_t leader)
{
    struct pollfd watched[] = {{(int)KERNEL(pidfd_open, leader), POLLIN, 0},
                               {keeper->signals, POLLIN, 0}};
    uint64_t until_save = range_size((struct range){clock_now(), keeper->next_save}) / NS_PER_MS;
    poll(watched, 2, (int)min_u64(until_save + 1, watched[0].fd < 0 ? BLIND_TICK_MS : TICK_MS));
    if (watched[0].fd >= 0)
        close(watched[0].fd);
    if (watched[0].revents)
        usleep(PAUSE_US / 10); /* in case it keeps its spool, so as not to spin */
    if (read(keeper->signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0 &&
        keeper->interval) {
        keeper->urgent = urgent_from(in_ms(FIRST_URGENT_SAVE_MS));
        keeper->next_save = min_u64(keeper->next_save, keeper->urgent.start);
    }
}

/* Slurm sends SIGTERM only to the children of its daemon, and SIGKILL, at some sites, only to that
 * one's descendants. So this process stays to pass the warning on, and returns in an orphan. */
static void leave_listener(int signals)
{
    int life[2];
    pid_t keeper = 0, child = pipe(life) == 0 ? fork() : -1;
    if (child == 0 && (keeper = fork()) != 0)
        _exit(write(life[1], &keeper, sizeof keeper) < 0);
    if (child <= 0)
        return;
    close(life[1]);
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    waitpid(child, NULL, 0);
    struct pollfd watched[] = {{life[0], POLLIN, 0}, {signals, POLLIN, 0}};
    if (read(life[0], &keeper, sizeof keeper) == sizeof keeper && keeper > 0)
        while (poll(watched, 2, -1) > 0 && !watched[0].revents &&
               read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0)
            kill(keeper, SIGTERM);
    _exit(0);
}

static struct keeper keeper_for(const uint64_t orders[KEEPER_ORDERS])
{
    struct stat held;
    sigset_t warning;
    sigemptyset(&warning);
    sigaddset(&warning, SIGTERM);
    struct moment now = moment_now();
    uint64_t time_left = range_size((struct range){
        now.date / NS_PER_SECOND + DEADLINE_MARGIN_SECONDS, orders[KEEPER_DEADLINE]});
    struct keeper keeper = {orders[KEEPER_ID],
                            orders[KEEPER_INTERVAL],
                            (pid_t)orders[KEEPER_STARTER],
                            .holds_folder =
                                fstat(STDIN_FILENO, &held) == 0 && S_ISDIR(held.st_mode),
                            .signals = signalfd(-1, &warning, SFD_NONBLOCK),
                            .birth = now.clock};
    if (time_left)
        keeper.urgent = urgent_from(now.clock + time_left * NS_PER_SECOND);
    plan_save(&keeper, now.clock,
              min_u64(keeper.interval, (uint64_t)FIRST_SAVE_SECONDS * NS_PER_SECOND));
    return keeper;
}

/* It starts with all signals blocked, and they stay so. */
void keeper_run(const uint64_t orders[KEEPER_ORDERS], spool_flusher *flush)
{
    close_from(STDERR_FILENO + 1);
    if (open("/dev/null", O_WRONLY) != STDOUT_FILENO)
        return;
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    struct keeper keeper = keeper_for(orders);
    keeper.saving.flush = flush;
    if (orders[KEEPER_IS_TASK])
        leave_listener(keeper.signals);

    for (tend_spools(&keeper); is_still_needed(&keeper); tend_spools(&keeper)) {
        if (clock_now() >= keeper.next_save)
            save(&keeper);
        release_stderr(&keeper, living_leader(&keeper));
        wait_for_change(&keeper, living_leader(&keeper)->header.pid);
    }
    spool_list_free(&keeper.spools);
    saving_free(&keeper.saving);
}
