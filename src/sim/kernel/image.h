/* A kernel as bytes: what an xclbin or ELF carries where an NPU's configuration would be. Reading
 * one needs no DOT parser, and trusts nothing in it. */
#pragma once

#include "base/containers/bytes.h"
#include "sim/kernel/kernel.h"

#define IMAGE_MAGIC "weft kernel"

void image_encode(const struct kernel *kernel, struct bytes *image);
/* Bytes after the image are ignored. Free the kernel whether this fails or not. */
bool image_decode(const void *image, size_t size, struct kernel *kernel, struct error *error);
