/* The program's MPI, without its headers. */
#pragma once

#include "launch/process/mpi_abi.h"
#include "probe/loader/binding.h"

extern struct mpi_abi mpi;

/* False for an MPI of an unknown kind. */
bool mpi_identify(void);

static inline word mpi_handle(word argument)
{
    return mpi.handle_size == sizeof(word) ? argument : (uint32_t)argument;
}

static inline word mpi_handle_at(word array, size_t position)
{
    return mpi.handle_size == sizeof(word) ? ((const word *)array)[position]
                                           : ((const uint32_t *)array)[position];
}

/* Room for a status of any of them. */
#define MPI_STATUS ((word)(uint64_t[8]){0})

enum {
    LAST_IGNORED_STATUS = 1, /* MPI_STATUS_IGNORE is 0 or 1 */
};

/* MPI(Comm_rank, mpi.world, (word)&rank) is true if the call succeeded. */
#define MPI(function, ...)                                                                         \
    ({                                                                                             \
        static struct real real_##function = {.name = "PMPI_" #function};                          \
        invoke_int(&(struct libc_call){&real_##function, {__VA_ARGS__}}) == 0;                     \
    })

/* Set within a wrapper, since MPI's functions call one another. */
extern __thread bool is_within_mpi;

/* Bindings for Fortran call a function by either of its names. */
#define WRAP_MPI(function, observation)                                                            \
    DEFINE_MPI_WRAPPER(MPI_##function, observation)                                                \
    DEFINE_MPI_WRAPPER(PMPI_##function, observation)
#define DEFINE_MPI_WRAPPER(symbol, observation)                                                    \
    WRAP_BOUND(symbol, is_within_mpi ? invoke_int(call) : (observation))
