/* Writes the ELF files that XRT loads for an NPU: control code, with relocations by which XRT
 * patches a run's arguments into it. Each fills the empty `file`; check its `failed`. */
#pragma once

#include "base/containers/bytes.h"
#include "sim/kernel/kernel.h"

/* A self-contained ELF of at most MAX_KERNELS kernels. */
void aie_elf_write(const struct kernel *kernels, unsigned count, struct bytes *file);

/* The module that serves all kernels of an xclbin that was written `for_module`. */
void aie_elf_write_module(const struct kernel *kernels, unsigned count, struct bytes *file);
