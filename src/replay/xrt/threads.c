/* Only the thread whose turn it is touches the player, and it passes the turn on. */
#include "replay/xrt/threads.h"

#include "base/app/alloc.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct replay_thread {
    struct thread_set *thread_set;
    uint64_t recorded_thread;
    pthread_t thread;
    sem_t turn;
};

struct thread_set {
    struct player *player;
    struct idmap threads;
    struct replay_thread *retired; /* its thread is ending, and waits to be joined */
    sem_t finished;
    bool is_over, has_failed;
};

static void *act(void *context);

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void join(struct replay_thread *replay_thread)
{
    if (!replay_thread)
        return;
    pthread_join(replay_thread->thread, NULL);
    sem_destroy(&replay_thread->turn);
    free(replay_thread);
}

/* The thread for the next step; NULL at the end or after a failure. */
static struct replay_thread *cast_next_step(struct thread_set *thread_set)
{
    struct player *player = thread_set->player;
    if (thread_set->has_failed || !player_advance(player))
        return NULL;
    struct replay_thread *replay_thread =
        idmap_get(&thread_set->threads, player->step.event.thread);
    if (replay_thread)
        return replay_thread;
    replay_thread = xcalloc(1, sizeof *replay_thread);
    *replay_thread =
        (struct replay_thread){thread_set, .recorded_thread = player->step.event.thread};
    sem_init(&replay_thread->turn, 0, 0);
    errno = pthread_create(&replay_thread->thread, NULL, act, replay_thread);
    if (errno) {
        error_set_errno(&player->shared->failure, "cannot create a thread");
        thread_set->has_failed = true;
        free(replay_thread);
        return NULL;
    }
    require_memory(idmap_put(&thread_set->threads, replay_thread->recorded_thread, replay_thread));
    return replay_thread;
}

static void pass_turn(struct thread_set *thread_set, struct replay_thread *next)
{
    sem_post(next ? &next->turn : &thread_set->finished);
}

static void *act(void *context)
{
    struct replay_thread *self = context;
    struct thread_set *thread_set = self->thread_set;
    for (await(&self->turn); !thread_set->is_over;) {
        join(thread_set->retired);
        thread_set->retired = NULL;
        thread_set->has_failed = !player_act(thread_set->player);
        if (thread_set->player->step.event.kind == EVENT_THREAD_END) {
            thread_set->retired = idmap_remove(&thread_set->threads, self->recorded_thread);
            pass_turn(thread_set, cast_next_step(thread_set));
            break;
        }
        struct replay_thread *next = cast_next_step(thread_set);
        if (next != self) {
            pass_turn(thread_set, next);
            await(&self->turn);
        }
    }
    return NULL;
}

bool play_on_threads(struct player *player)
{
    struct thread_set thread_set = {.player = player};
    sem_init(&thread_set.finished, 0, 0);
    pass_turn(&thread_set, cast_next_step(&thread_set));
    await(&thread_set.finished);

    thread_set.is_over = true;
    join(thread_set.retired);
    size_t position = 0;
    for (struct replay_thread *replay_thread;
         (replay_thread = idmap_next(&thread_set.threads, &position));) {
        sem_post(&replay_thread->turn);
        join(replay_thread);
    }
    idmap_free(&thread_set.threads);
    sem_destroy(&thread_set.finished);
    return !thread_set.has_failed;
}
