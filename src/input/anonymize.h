/* Copies a recording with its names replaced. */
#pragma once

#include "storage/transform/alias.h"
#include "store/read/chunk_file.h"

/* Writes all the streams except those that carry logs. Adds to `losses` what had to go. */
void anonymize_recording(struct aliases *aliases, struct recording *recording,
                         struct chunk_file *out, struct messages *losses);
