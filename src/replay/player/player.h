/* Acts out one recorded process, event by event. */
#pragma once

#include "accel/walk.h"
#include "replay/board.h"
#include "replay/player/variation.h"
#include "replay/player/verifier.h"
#include "replay/player/xrt.h"

/* The replay's own XRT object for a recorded one. */
struct twin {
    uint64_t id;
    struct handle handle;
    uint8_t *host;      /* of a memory that the host can reach */
    uint64_t filled;    /* how much of that has been written to */
    uint64_t user_size; /* of user memory */
    struct bytes image; /* of an ELF */
    /* Of a buffer: what is bound in its place, and the size of the file in that. */
    struct handle replacement;
    uint64_t replacement_size;
    bool has_replacements; /* of a run, in some frame so far */

    /* Of a run or a runlist, about its latest frame: */
    bool is_list, needs_wait, is_unjudged;
    uint64_t frame, started_at, state, failed_run, frame_key;
    char failure[256];
};

struct player {
    struct board *board;
    const struct accel_process *process;
    struct walk walk;
    struct step step;
    struct blob_reader *blobs;
    struct verifier verifier;
    struct variation variation;
    struct idmap twins;
    struct {
        uint8_t recorded[UUID_SIZE], replaced[UUID_SIZE];
    } uuids[MOST_REPLACEMENTS];
    struct bytes buffer;
    device_reader *read_software_device; /* NULL on any other */
};

void player_open(struct player *player, struct board *board, struct recording *recording,
                 const struct accel_process *process);
/* Moves `step` on. False at the end, and where events are lost. */
bool player_advance(struct player *player);
/* Acts `step` out. This and the next leave a failure's cause on the board. */
bool player_act(struct player *player);
/* Waits for the frames still in flight, and releases XRT's objects. */
bool player_finish(struct player *player);
/* For another iteration, which starts from nothing. */
void player_rewind(struct player *player);
void player_close(struct player *player);

/* For the actions: */

typedef bool action(struct player *player, const struct step *step, struct error *error);

/* NULL for an object whose making was not recorded. */
struct twin *twin_of(const struct player *player, uint64_t id);
/* The argument that stands for the object, which the rules have shown to exist. */
word handle_of(const struct player *player, uint64_t id);
/* Says what is being done, for the report of a hang or a crash. */
void player_announce(struct player *player, const char *activity, const struct frame *frame);
