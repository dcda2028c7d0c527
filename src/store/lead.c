#include "store/lead.h"

#include "base/environment.h"
#include "store/hash.h"
#include "store/notes.h"
#include "store/stage.h"
#include "store/variables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>

/* WEFT_LEAD has these in hexadecimal, each followed by a colon, and then the stage's path. */
enum {
    LAUNCH,
    RANK,
    OWNER,
    SITE,
    DATE,
    CLAIM,
    LEADER,
    NUMBERS
};

pid_t lead_follow(struct destination *destination, const struct launch *launch)
{
    char *text = (char *)environment_value(VARIABLE_LEAD);
    uint64_t numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        numbers[i] = strtoull(text, &text, 16);
        if (*text++ != ':')
            return 0;
    }
    if (numbers[LAUNCH] != launch->key || numbers[RANK] != launch->rank)
        return 0;
    destination->owner = numbers[OWNER];
    destination->place = (struct rank_place){launch->key,  numbers[SITE],  numbers[DATE],
                                             launch->rank, numbers[CLAIM], ""};
    snprintf(destination->place.stage, sizeof destination->place.stage, "%s", text);
    return (pid_t)numbers[LEADER];
}

void lead_take(struct destination *destination, const struct launch *launch, enum name_claim claim)
{
    struct node_name node = node_name();
    uint64_t site = checksum_of(node.text, strlen(node.text)) + (uint64_t)getppid();
    destination->owner = random_id();
    destination->place =
        (struct rank_place){launch->key, site, clock_read(CLOCK_REALTIME), launch->rank, claim, ""};
}

void lead_open_stage(struct destination *destination, struct spool *spool,
                     char text[LEAD_TEXT_SIZE])
{
    struct rank_place *place = &destination->place;
    struct error ignored;
    if (!spool->path[0] || !stage_create(destination, spool->path, &ignored))
        place->stage[0] = 0;
    if (spool->header)
        spool->header->destination = *destination;
    const uint64_t numbers[NUMBERS] = {place->launch, place->rank,  destination->owner, place->site,
                                       place->date,   place->claim, (uint64_t)getpid()};
    for (size_t i = 0; i < NUMBERS; i++)
        text += sprintf(text, "%" PRIx64 ":", numbers[i]);
    memcpy(text, place->stage, strlen(place->stage) + 1);
}

/* The kernel knows how far its calendar may be off, if a time service keeps it. */
static bool note_calendar_error(struct spool *spool, struct error *error)
{
    struct timex state = {0};
    int status = adjtimex(&state);
    return status < 0 || status == TIME_ERROR ||
           note_number(spool, NOTE_DATE_ERROR, (uint64_t)state.maxerror * 1000, error);
}

bool lead_note_rank(struct spool *spool, const struct launch *launch, struct error *error)
{
    return note_number(spool, NOTE_LAUNCH, launch->key, error) &&
           note_number(spool, NOTE_RANK, launch->rank, error) &&
           note_number(spool, NOTE_RANKS, launch->size, error) &&
           (spool->header->destination.place.claim == CLAIMS_OLD_NAME ||
            note_number(spool, NOTE_ADDS, 1, error)) &&
           note_calendar_error(spool, error);
}
