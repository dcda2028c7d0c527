/* The rules that an event must keep before the model takes it. */
#pragma once

#include "accel/model.h"

static inline bool makes_object(const struct event *event)
{
    return event->kind >= EVENT_DEVICE && event->kind <= EVENT_RUNLIST;
}

/* Finds the step's objects and range, and checks them. */
bool rules_check(const struct model *model, struct step *step, struct error *error);
