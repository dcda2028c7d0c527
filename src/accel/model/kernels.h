/* The model's kernels, and the designs by which those of one name differ. */
#pragma once

#include "accel/model/model.h"

/* Follows the steps that tell which image a kernel will come from. */
void kernels_follow_images(struct model *model, const struct step *step);
/* For the step that makes a kernel. */
const struct accel_kernel *kernel_of_step(struct model *model, const struct step *step);
const struct accel_kernel *unknown_kernel(struct model *model);
/* The same kernel as it is with the instructions that have this checksum. */
const struct accel_kernel *
kernel_with_instructions(struct model *model, const struct accel_kernel *kernel, uint64_t checksum);
void kernels_free(struct model *model);

void designs_add(struct designs *designs, const struct kernel_design *design);
