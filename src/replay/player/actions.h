/* What a replay does for each kind of event. */
#pragma once

#include "replay/player/player.h"

/* objects.c */
action make_device, make_module, make_context, add_config, update_qos, make_kernel,
    make_user_memory, make_buffer, make_run, make_runlist, set_scalar, set_buffer, destroy_object;
struct twin *add_twin(struct player *player, const struct step *step);
void twin_release(struct player *player, struct twin *twin);

/* images.c */
action load_xclbin, make_elf;
/* That of the xclbin which stands in for the one whose UUID starts the tail. */
const uint8_t *take_uuid(const struct player *player, struct cursor *tail);

/* transfers.c */
action write_data, sync_buffer, read_data, copy_buffer;
/* The device's bytes, valid until the next action; or NULL. It changes the host's copy of them. */
const uint8_t *fetch_from_device(struct player *player, const struct object *buffer,
                                 uint64_t offset, uint64_t size, struct error *error);

/* frames.c */
action start_frame, wait_for_frame, add_to_list, reset_list;
/* Waits for the frame of a run or a runlist, unless XRT has seen it finish. */
void twin_settle(struct player *player, struct twin *twin);
