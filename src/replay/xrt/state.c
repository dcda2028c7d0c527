#include "replay/xrt/state.h"

#include "base/os/say.h"

#include <inttypes.h>
#include <stdio.h>

struct replica *replica_of(const struct player *player, uint64_t id)
{
    return idmap_get(&player->replicas, id);
}

word handle_of(const struct player *player, uint64_t id)
{
    return (word)&replica_of(player, id)->handle;
}

void copy_text(char *to, size_t size, const char *text)
{
    *(char *)mempcpy(to, text, strnlen(text, size - 1)) = 0;
}

void player_announce(struct player *player, const char *activity, const struct frame *frame)
{
    struct shared_state *shared = player->shared;
    if (frame)
        debug(DEBUG_REPLAY, "%s frame %" PRIu64 " (%s)", activity, frame->number, frame->label);
    copy_text(shared->activity, sizeof shared->activity, activity);
    shared->has_frame = frame;
    if (frame) {
        shared->frame = frame->number;
        copy_text(shared->label, sizeof shared->label, frame->label);
    }
    shared->heartbeat = (shared->heartbeat + 2) | 1;
}
