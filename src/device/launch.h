#pragma once

#include "base/error.h"

/* Changes this process's environment so that the programs it starts from now on see the software
 * device as device 0. Calling it again changes nothing. Fails on a bad WEFT_DEVICE_* variable. */
bool device_enable(struct error *error);
