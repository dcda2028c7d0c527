/* Keeps the model up to date, event by event. */
#pragma once

#include "accel/model/model.h"

/* Completes `step` from its event and tail. Fails, changing nothing, on an event that breaks the
 * format's rules. */
bool model_apply(struct model *model, struct step *step, struct error *error);
/* Also shows the frames still in flight to the observer. */
void model_free(struct model *model);
