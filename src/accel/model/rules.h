/* The rules that an event must keep before the model takes it. */
#pragma once

#include "accel/model/model.h"

/* Whether the tail of an event of a known kind refers to `size` bytes of data. */
bool has_blob(const struct event *event);

/* Finds the step's objects and range, and checks them. */
bool rules_check(const struct model *model, struct step *step, struct error *error);
