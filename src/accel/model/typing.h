/* The types that a user gives to arguments, where their kernels do not. Zeroed gives none. It holds
 * no pointers, so that a replay can share it with its child. */
#pragma once

#include "accel/model/model.h"
#include "base/app/number_type.h"

enum {
    MOST_TYPINGS = 32,
};

struct typing {
    struct {
        char argument[64], type[16]; /* the argument's name or index, or "" for all */
    } rules[MOST_TYPINGS];
    size_t count;
};

/* "float32" or "c=bfloat16" */
bool typing_add(struct typing *typing, const char *text, struct error *error);
/* NULL if neither the user nor the kernel says. */
const struct number_type *typing_find(const struct typing *typing,
                                      const struct accel_kernel *kernel, uint32_t argument);
