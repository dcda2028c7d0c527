/* What an MPI's headers would say. MPICH's handles are ints with fixed values, and Open MPI's are
 * addresses. Those of MPI 5's standard ABI are fixed words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mpi_abi {
    const char *name; /* NULL until it is known, and for one that we do not know */
    size_t handle_size;
    uintptr_t world, self, byte, no_info, returning_errors, no_copy;
    unsigned sequential_mode;
    uintptr_t no_type;
    int any_source;
};

/* `library` is from dlopen, or NULL. False for an MPI of none of these kinds. */
bool mpi_abi_identify(void *library, const char *path, struct mpi_abi *abi);
