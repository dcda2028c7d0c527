/* What a replay does for each kind of event. */
#pragma once

#include "replay/player/player.h"

/* objects.c */
action make_device, load_xclbin, make_elf, make_module, make_context, add_config, update_qos,
    make_kernel, make_user_memory, make_buffer, make_run, make_runlist, set_scalar, set_buffer,
    destroy_object;
void twin_release(struct player *player, struct twin *twin);

/* transfers.c */
action write_data, sync_buffer, read_data, copy_buffer;

/* frames.c */
action start_frame, wait_for_frame, add_to_list, reset_list;
/* Waits for the frame of a run or a runlist, unless XRT has seen it finish. */
void twin_settle(struct player *player, struct twin *twin);
