/* The fabric layer of a whole recording: its designs and their invocations, with the statistics
 * added up. No block is read for this, unless an invocation's outcome is missing. */
#pragma once

#include "fabric/read/invocations.h"

void fabric_survey(struct fabric_survey *survey, struct recording *recording);
void fabric_survey_free(struct fabric_survey *survey);
/* Leaves in the survey and its sums only the invocation with this number, or those of this frame.
 */
void fabric_survey_narrow(struct fabric_survey *survey, bool by_frame, uint64_t number);
/* Leaves in the sums and the outcomes only these cycles. Fails if that leaves none, or if they were
 * not all stored. */
bool fabric_survey_window(struct fabric_survey *survey, struct range window, struct error *error);

/* `frame` counts within the stream. NULL if that run has no cycles. */
const struct fabric_run *fabric_run_of(const struct fabric_survey *survey,
                                       const struct stream *stream, uint64_t frame, uint64_t run);
