#include "replay/xrt/state.h"

#include <stdio.h>

struct twin *twin_of(const struct player *player, uint64_t id)
{
    return idmap_get(&player->twins, id);
}

word handle_of(const struct player *player, uint64_t id)
{
    return (word)&twin_of(player, id)->handle;
}

void copy_text(char *to, size_t size, const char *text)
{
    *(char *)mempcpy(to, text, strnlen(text, size - 1)) = 0;
}

void player_announce(struct player *player, const char *activity, const struct frame *frame)
{
    struct board *board = player->board;
    copy_text(board->activity, sizeof board->activity, activity);
    board->has_frame = frame;
    if (frame) {
        board->frame = frame->number;
        copy_text(board->label, sizeof board->label, frame->label);
    }
    board->heartbeat = (board->heartbeat + 2) | 1;
}
