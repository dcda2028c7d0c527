#include "launch/process/mpi_abi.h"

#include <dlfcn.h>
#include <string.h>

/* A program may have its own copy of a library's variable, which is then the one that counts. */
static uintptr_t address_of(void *library, const char *name)
{
    return (uintptr_t)(dlsym(RTLD_DEFAULT, name) ?: library ? dlsym(library, name) : NULL);
}

bool mpi_abi_identify(void *library, const char *path, struct mpi_abi *abi)
{
    int version[2] = {-1, -1};
    int (*get_version)(int *, int *) =
        (int (*)(int *, int *))address_of(library, "PMPI_Abi_get_version");
    if (get_version && get_version(&version[0], &version[1]) == 0 && version[0] == 1)
        *abi = (struct mpi_abi){
            "MPI ABI", sizeof(uintptr_t), 0x101, 0x102, 0x247, 0x130, 0x143, 0, 64, 0x200, -1};
    else if (address_of(library, "ompi_mpi_comm_world"))
        *abi = (struct mpi_abi){"Open MPI",
                                sizeof(uintptr_t),
                                address_of(library, "ompi_mpi_comm_world"),
                                address_of(library, "ompi_mpi_comm_self"),
                                address_of(library, "ompi_mpi_byte"),
                                address_of(library, "ompi_mpi_info_null"),
                                address_of(library, "ompi_mpi_errors_return"),
                                address_of(library, "OMPI_C_MPI_COMM_NULL_COPY_FN"),
                                256,
                                address_of(library, "ompi_mpi_datatype_null"),
                                -1};
    else if (address_of(library, "MPIR_Dup_fn") && !strstr(path, "libmpi_abi"))
        *abi = (struct mpi_abi){"MPICH",    sizeof(int), 0x44000000, 0x44000001,
                                0x4c00010d, 0x1c000000,  0x54000001, 0,
                                256,        0x0c000000,  -2};
    dlerror();
    return abi->name;
}
