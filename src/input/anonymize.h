/* Copies a recording with its names replaced. */
#pragma once

#include "storage/transform/alias.h"
#include "store/read/chunk_file.h"

/* Writes all the streams except those that carry logs. Adds to `losses` what had to go. Frames and
 * cycles cannot be disguised, so they go unless `keeps_data`. */
void anonymize_recording(struct aliases *aliases, bool keeps_data, struct recording *recording,
                         struct chunk_file *out, struct messages *losses);

/* Whether this version reads such chunks. All those are listed here, so that none is copied unread.
 */
bool is_known_chunk_kind(uint16_t kind);
