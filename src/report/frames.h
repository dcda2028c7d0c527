/* The page's tables of frames and buffers. */
#pragma once

#include "accel/analysis/survey.h"
#include "fabric/analysis/survey.h"
#include "timeline/axis.h"

/* Of the frames in the window: the first ones, and beyond those, ones that went wrong. */
void frames_write(const struct accel_survey *survey, const struct fabric_survey *fabric,
                  const struct axis *axis, struct range window);
