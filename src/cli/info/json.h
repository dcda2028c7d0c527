/* The parts of `weft info`'s JSON that a replay's has too. */
#pragma once

#include "accel/analysis/survey.h"

void info_print_design_json(const struct inventory *inventory, const struct kernel_design *design);
void info_print_kernel_json(const struct inventory *inventory, const struct frame_group *group);
