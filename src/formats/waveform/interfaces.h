/* Some tools dump an interface as if it were a module. It would then be blamed as one. */
#pragma once

#include "formats/waveform/ports.h"

/* Makes each such scope below `top` a part of the module around it. Returns whether there are any.
 */
bool interfaces_find(struct hierarchy *hierarchy, const struct ports *ports, uint32_t top);
