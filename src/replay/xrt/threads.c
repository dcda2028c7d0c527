/* Only the thread whose turn it is touches the player, and it passes the turn on. */
#include "replay/xrt/threads.h"

#include "base/app/alloc.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct actor {
    struct troupe *troupe;
    uint64_t recorded_thread;
    pthread_t thread;
    sem_t turn;
};

struct troupe {
    struct player *player;
    struct idmap actors;
    struct actor *retired; /* its thread is ending, and waits to be joined */
    sem_t curtain;
    bool is_over, has_failed;
};

static void *act(void *context);

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void join(struct actor *actor)
{
    if (!actor)
        return;
    pthread_join(actor->thread, NULL);
    sem_destroy(&actor->turn);
    free(actor);
}

/* The actor for the next step; NULL at the end or after a failure. */
static struct actor *cast_next_step(struct troupe *troupe)
{
    struct player *player = troupe->player;
    if (troupe->has_failed || !player_advance(player))
        return NULL;
    struct actor *actor = idmap_get(&troupe->actors, player->step.event.thread);
    if (actor)
        return actor;
    actor = xcalloc(1, sizeof *actor);
    *actor = (struct actor){troupe, .recorded_thread = player->step.event.thread};
    sem_init(&actor->turn, 0, 0);
    errno = pthread_create(&actor->thread, NULL, act, actor);
    if (errno) {
        error_set_errno(&player->board->failure, "cannot create a thread");
        troupe->has_failed = true;
        free(actor);
        return NULL;
    }
    require_memory(idmap_put(&troupe->actors, actor->recorded_thread, actor));
    return actor;
}

static void pass_turn(struct troupe *troupe, struct actor *next)
{
    sem_post(next ? &next->turn : &troupe->curtain);
}

static void *act(void *context)
{
    struct actor *self = context;
    struct troupe *troupe = self->troupe;
    for (await(&self->turn); !troupe->is_over;) {
        join(troupe->retired);
        troupe->retired = NULL;
        troupe->has_failed = !player_act(troupe->player);
        if (troupe->player->step.event.kind == EVENT_THREAD_END) {
            troupe->retired = idmap_remove(&troupe->actors, self->recorded_thread);
            pass_turn(troupe, cast_next_step(troupe));
            break;
        }
        struct actor *next = cast_next_step(troupe);
        if (next != self) {
            pass_turn(troupe, next);
            await(&self->turn);
        }
    }
    return NULL;
}

bool play_on_threads(struct player *player)
{
    struct troupe troupe = {.player = player};
    sem_init(&troupe.curtain, 0, 0);
    pass_turn(&troupe, cast_next_step(&troupe));
    await(&troupe.curtain);

    troupe.is_over = true;
    join(troupe.retired);
    size_t position = 0;
    for (struct actor *actor; (actor = idmap_next(&troupe.actors, &position));) {
        sem_post(&actor->turn);
        join(actor);
    }
    idmap_free(&troupe.actors);
    sem_destroy(&troupe.curtain);
    return !troupe.has_failed;
}
