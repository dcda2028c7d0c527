#include "launch/process/rank_leader.h"

#include "launch/process/naming.h"
#include "launch/process/origin.h"
#include "launch/process/variables.h"
#include "store/format/hash.h"
#include "store/write/notes.h"
#include "store/write/stage.h"

#include "base/os/rawio.h"
#include <stdio.h>
#include <sys/timex.h>
#include <unistd.h>

/* WEFT_LEAD has these, and then the stage's path. */
enum {
    LAUNCH,
    RANK,
    OWNER,
    KEEPER,
    SITE,
    DATE,
    CLAIM,
    REPLACES,
    MAKES_FOLDERS,
    LEADER,
    NUMBERS
};

static struct rank_place place_in(const struct launch *launch, uint64_t site, uint64_t date)
{
    uint32_t ranks = launch->size ?: launch->rank + 1;
    return (struct rank_place){
        launch->key, site, date, launch->rank, ranks, ranks / (launch->local_size ?: 1), ""};
}

pid_t rank_leader_follow(struct destination *destination, const struct launch *launch)
{
    uint64_t numbers[NUMBERS];
    const char *stage = variable_read(VARIABLE_LEADER, numbers, NUMBERS);
    if (!stage || numbers[LAUNCH] != launch->key || numbers[RANK] != launch->rank)
        return 0;
    destination->owner = numbers[OWNER];
    destination->keeper = numbers[KEEPER];
    destination->claim = (uint32_t)numbers[CLAIM];
    destination->replaces = numbers[REPLACES];
    destination->makes_folders = numbers[MAKES_FOLDERS];
    destination->place = place_in(launch, numbers[SITE], numbers[DATE]);
    snprintf(destination->place.stage, sizeof destination->place.stage, "%s", stage);
    return (pid_t)numbers[LEADER];
}

void rank_leader_become(struct destination *destination, const struct launch *launch)
{
    const uint64_t parts[] = {launch->key, node_key(),
                              checksum_of(destination->path, strlen(destination->path))};
    destination->owner = random_id();
    destination->keeper = checksum_of(parts, sizeof parts) | 1;
    destination->place =
        place_in(launch, node_key() + (uint64_t)getppid(), clock_read(CLOCK_REALTIME));
    /* If the program removes the folder, it is made again. */
    destination->makes_folders |=
        KERNEL(faccessat, AT_FDCWD, (uintptr_t)folder_of(destination->path).path, F_OK) == 0;
    if (launch->rank == 0)
        placement_look(destination);
}

void rank_leader_open_stage(struct destination *destination, struct spool *spool,
                            char text[LEADER_TEXT_SIZE])
{
    struct rank_place *place = &destination->place;
    struct error ignored;
    if (!spool->path[0] || !stage_create(destination, spool->path, &ignored))
        place->stage[0] = 0;
    if (spool->header)
        spool->header->destination = *destination;
    const uint64_t numbers[NUMBERS] = {
        [LAUNCH] = place->launch,
        [RANK] = place->rank,
        [OWNER] = destination->owner,
        [KEEPER] = destination->keeper,
        [SITE] = place->site,
        [DATE] = place->date,
        [CLAIM] = destination->claim,
        [REPLACES] = destination->replaces,
        [MAKES_FOLDERS] = destination->makes_folders,
        [LEADER] = (uint64_t)getpid(),
    };
    memcpy(variable_write(text, numbers, NUMBERS), place->stage, strlen(place->stage) + 1);
}

/* The kernel knows how far its calendar may be off, if a time service keeps it. */
static bool note_calendar_error(struct spool *spool, struct error *error)
{
    struct timex state = {0};
    int status = adjtimex(&state);
    return status < 0 || status == TIME_ERROR ||
           note_number(spool, NOTE_DATE_ERROR, (uint64_t)state.maxerror * 1000, error);
}

bool note_rank(struct spool *spool, const struct launch *launch, struct error *error)
{
    return note_number(spool, NOTE_LAUNCH, launch->key, error) &&
           note_number(spool, NOTE_RANK, launch->rank, error) &&
           note_number(spool, NOTE_RANKS, launch->size, error) &&
           (spool->header->destination.claim == CLAIMS_OLD_NAME ||
            note_number(spool, NOTE_ADDS, 1, error)) &&
           note_calendar_error(spool, error);
}
