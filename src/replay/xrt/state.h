/* What a replay's actions work on. */
#pragma once

#include "accel/model/walk.h"
#include "replay/shared_state.h"
#include "replay/verify/verifier.h"
#include "replay/xrt/xrt.h"

/* The replay's own XRT object for a recorded one. */
struct replica {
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
    struct shared_state *shared;
    const struct accel_process *process;
    struct walk walk;
    struct step step;
    struct blob_reader *blobs;
    struct verifier verifier;
    struct variation *variation;
    struct idmap replicas;
    struct {
        uint8_t recorded[UUID_SIZE], replaced[UUID_SIZE];
    } uuids[MOST_REPLACEMENTS];
    struct bytes buffer;
    device_reader *read_software_device; /* NULL on any other */
};

typedef bool action(struct player *player, const struct step *step, struct error *error);

/* NULL for an object whose making was not recorded. */
struct replica *replica_of(const struct player *player, uint64_t id);
/* The argument that stands for the object, which the rules have shown to exist. */
word handle_of(const struct player *player, uint64_t id);
/* Says what is being done, for the report of a hang or a crash. */
void player_announce(struct player *player, const char *activity, const struct frame *frame);

void copy_text(char *to, size_t size, const char *text);
