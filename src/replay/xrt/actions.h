/* What a replay does for each kind of event. */
#pragma once

#include "replay/xrt/state.h"

/* objects.c */
action make_device, make_module, make_context, add_config, update_qos, make_kernel,
    make_user_memory, make_buffer, make_run, make_runlist, destroy_object;
/* A buffer with memory of its own, of the same kind as a recorded one. */
bool make_buffer_like(struct player *player, const struct object *recorded, uint64_t size,
                      struct handle *buffer, struct error *error);
struct replica *add_replica(struct player *player, const struct step *step);
void replica_release(struct player *player, struct replica *replica);

/* arguments.c */
action set_scalar, set_buffer;
/* Before a start: refuses what would mean nothing here, and binds the user's replacements. */
action prepare_arguments;

/* settings.c */
/* Before XRT has read any: those of the recorded xrt.ini that affect runs. */
void settings_apply(const struct stream *stream);
/* Once a device is open: notes which were applied, and which differ. */
void settings_compare(const struct stream *stream, struct shared_state *shared);

/* images.c */
action load_xclbin, make_elf;
/* That of the xclbin which stands in for the one whose UUID starts the tail. */
const uint8_t *take_uuid(const struct player *player, struct cursor *tail);

/* transfers.c */
action write_data, sync_buffer, read_data, copy_buffer, relocate_pointer;
/* The device's bytes, valid until the next action; or NULL. The host's stay as they are. */
const uint8_t *fetch_from_device(struct player *player, const struct object *buffer,
                                 uint64_t offset, uint64_t size, struct error *error);

/* frames.c */
action start_frame, wait_for_frame, add_to_list, reset_list;
/* Waits for the frame of a run or a runlist, unless XRT has seen it finish. */
void replica_wait(struct player *player, struct replica *replica);
