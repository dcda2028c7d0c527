/* Chooses between a stream's own chunks and the copies that store/write/spool_copy.h made of it. */
#pragma once

#include "store/read/recording.h"

/* The chunks are sorted, with copies before their namesakes. Drops what is not to be read, and
 * leaves the copies that remain looking like any other chunks. */
void choose_among_copies(struct recording *recording);
