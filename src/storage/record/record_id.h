#pragma once

#include <stddef.h>
#include <stdint.h>

/* The id that Darshan gives a file of this name: Bob Jenkins' lookup8 hash, with a seed of 0. */
uint64_t record_id_of(const void *name, size_t size);
