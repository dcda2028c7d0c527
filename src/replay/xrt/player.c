#include "replay/xrt/player.h"

#include "base/app/alloc.h"
#include "replay/xrt/actions.h"
#include "replay/xrt/variation.h"

#include <dlfcn.h>
#include <stdlib.h>

static const struct {
    action *perform;
    const char *activity;
} actions[EVENT_KIND_COUNT] = {
    [EVENT_DEVICE] = {make_device, "opening the device"},
    [EVENT_ELF] = {make_elf, "loading an ELF"},
    [EVENT_MODULE] = {make_module, "making a module"},
    [EVENT_CONTEXT] = {make_context, "making a context"},
    [EVENT_KERNEL] = {make_kernel, "opening a kernel"},
    [EVENT_USER_MEMORY] = {make_user_memory, "making a buffer"},
    [EVENT_BUFFER] = {make_buffer, "making a buffer"},
    [EVENT_RUN] = {make_run, "making a run"},
    [EVENT_RUNLIST] = {make_runlist, "making a runlist"},
    [EVENT_DESTROY] = {destroy_object, "destroying an object"},
    [EVENT_XCLBIN] = {load_xclbin, "loading an xclbin"},
    [EVENT_ADD_CONFIG] = {add_config, "configuring a context"},
    [EVENT_UPDATE_QOS] = {update_qos, "configuring a context"},
    [EVENT_SET_SCALAR] = {set_scalar, "setting an argument"},
    [EVENT_SET_BUFFER] = {set_buffer, "setting an argument"},
    [EVENT_LIST_ADD] = {add_to_list, "adding to a runlist"},
    [EVENT_LIST_RESET] = {reset_list, "resetting a runlist"},
    [EVENT_WRITE] = {write_data, "filling a buffer"},
    [EVENT_SYNC] = {sync_buffer, "syncing a buffer"},
    [EVENT_READBACK] = {read_data, "reading a buffer back"},
    [EVENT_COPY] = {copy_buffer, "copying a buffer"},
    [EVENT_ADDRESS] = {relocate_pointer, "filling a buffer"},
    [EVENT_START] = {start_frame, "starting"},
    [EVENT_WAIT] = {wait_for_frame, "waiting for"},
};

void player_open(struct player *player, struct shared_state *shared, struct recording *recording,
                 const struct accel_process *process)
{
    *player = (struct player){shared, process, .blobs = blob_reader_open(recording),
                              .variation = variation_new()};
    player->read_software_device = dlsym(RTLD_DEFAULT, DEVICE_READER_NAME);
    settings_apply(process->stream);
    verifier_open(&player->verifier, shared, recording, process);
    walk_open(&player->walk, recording, process);
}

bool player_advance(struct player *player)
{
    return walk_next(&player->walk, &player->step) && !player->walk.model.has_lost_events;
}

static bool conclude(struct player *player, bool ok, const struct error *error)
{
    if (!ok)
        player->shared->failure = *error;
    player->shared->heartbeat = (player->shared->heartbeat | 1) + 1;
    return ok;
}

bool player_act(struct player *player)
{
    const struct step *step = &player->step;
    action *perform = actions[step->event.kind].perform;
    struct error error;
    bool is_idle_wait = step->event.kind == EVENT_WAIT && !step->frame;
    if (perform)
        player_announce(player, is_idle_wait ? "waiting" : actions[step->event.kind].activity,
                        step->frame);
    bool ok = (!perform || perform(player, step, &error)) && variation_follow(player, step, &error);
    if (ok && step->event.kind == EVENT_DEVICE)
        settings_compare(player->process->stream, player->shared);
    verifier_follow(&player->verifier, step, &player->walk.model);
    return conclude(player, ok, &error);
}

static int oldest_first(const void *left, const void *right)
{
    uint64_t a = (*(struct replica *const *)left)->id, b = (*(struct replica *const *)right)->id;
    return (a > b) - (a < b);
}

bool player_finish(struct player *player)
{
    verifier_finish(&player->verifier);
    if (player->walk.model.has_lost_events) {
        player_announce(player, "", NULL);
        return conclude(player, false, &(struct error){"the events that follow are lost"});
    }

    size_t count = player->replicas.count, position = 0;
    struct replica **replicas = xcalloc(count, sizeof(struct replica *));
    for (size_t i = 0; i < count; i++)
        replicas[i] = idmap_next(&player->replicas, &position);
    qsort(replicas, count, sizeof(struct replica *), oldest_first);
    for (size_t i = 0; i < count; i++)
        replica_wait(player, replicas[i]);
    while (count > 0) {
        player_announce(player, "closing the device", NULL);
        replica_release(player, replicas[--count]);
    }
    free(replicas);
    return conclude(player, true, NULL);
}

void player_rewind(struct player *player)
{
    struct recording *recording = player->walk.recording;
    walk_close(&player->walk);
    walk_open(&player->walk, recording, player->process);
    verifier_rewind(&player->verifier);
    variation_rewind(player->variation);
}

void player_close(struct player *player)
{
    variation_free(player->variation);
    verifier_close(&player->verifier);
    walk_close(&player->walk);
    blob_reader_close(player->blobs);
    idmap_free(&player->replicas);
    bytes_free(&player->buffer);
}
