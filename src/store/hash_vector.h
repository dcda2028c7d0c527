#pragma once

#include "store/hash.h"

uint64_t vector_checksum_of(const void *data, size_t size);
struct hash vector_hash_of(const void *data, size_t size);
