/* Reads how a frame stands from XRT's command packets. That disturbs nothing, whereas asking XRT
 * would take from the program the exception that it is owed. */
#pragma once

#include "probe/xrt/objects.h"

enum {
    HEALTH_SIZE = 512,
};

struct outcome {
    uint32_t state;
    size_t failed_run;
    bool has_health;
    uint8_t health[HEALTH_SIZE];
};

/* A run counts as a list of itself. */
static inline struct ids runs_of(struct object *work)
{
    return work->kind == EVENT_RUN ? (struct ids){&work->id, 1, 1} : work->work.members;
}

/* For a run or a runlist that has been submitted. */
void packets_peek(struct object *work, struct outcome *outcome);
/* Whether a run's arguments have this address among them. True if there is no telling. */
bool packet_holds_address(struct handle run, uint64_t address);
