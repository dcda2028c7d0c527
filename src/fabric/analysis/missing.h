/* What a cycle trace cannot tell. */
#pragma once

#include "fabric/analysis/survey.h"

void fabric_state_gaps(const struct fabric_survey *survey, struct messages *gaps,
                       struct messages *left_out);

/* Whether the trace can give this count for the element, or for the channel. */
bool knows_element(const struct mapped *mapped, uint32_t element, enum count_field field);
bool knows_channel(const struct mapped *mapped, uint32_t channel, enum count_field field);
