/* Takes the cycle traces of the software device into the stream. */
#pragma once

#include "fabric/probe_link.h"

/* The next run of the frame that this thread is starting. */
extern __thread struct run_place starting;
