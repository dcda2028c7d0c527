#include "probe/mpi/library.h"

#include <dlfcn.h>
#include <string.h>

struct mpi_library mpi;
__thread bool is_within_mpi;

/* A program may have its own copy of a library's variable, which is then the one that counts. */
static word address_of(void *library, const char *name)
{
    return (word)(dlsym(RTLD_DEFAULT, name) ?: library ? dlsym(library, name) : NULL);
}

bool mpi_identify(void)
{
    static struct real any_function = {.name = "PMPI_Comm_rank"};
    static bool has_looked;
    Dl_info place;
    if (has_looked || !dladdr((void *)real_function(&any_function), &place))
        return mpi.name;
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    int abi[2] = {-1, -1};
    int (*get_abi)(int *, int *) =
        (int (*)(int *, int *))address_of(library, "PMPI_Abi_get_version");
    if (get_abi && get_abi(&abi[0], &abi[1]) == 0 && abi[0] == 1)
        mpi = (struct mpi_library){"MPI ABI", sizeof(word), 0x101, 0x102, 0x247,
                                   0x130,     0x143,        0,     64,    0x200};
    else if (address_of(library, "ompi_mpi_comm_world"))
        mpi = (struct mpi_library){"Open MPI",
                                   sizeof(word),
                                   address_of(library, "ompi_mpi_comm_world"),
                                   address_of(library, "ompi_mpi_comm_self"),
                                   address_of(library, "ompi_mpi_byte"),
                                   address_of(library, "ompi_mpi_info_null"),
                                   address_of(library, "ompi_mpi_errors_return"),
                                   address_of(library, "OMPI_C_MPI_COMM_NULL_COPY_FN"),
                                   256,
                                   address_of(library, "ompi_mpi_datatype_null")};
    else if (address_of(library, "MPIR_Dup_fn") && !strstr(place.dli_fname, "libmpi_abi"))
        mpi = (struct mpi_library){"MPICH",    sizeof(int), 0x44000000, 0x44000001, 0x4c00010d,
                                   0x1c000000, 0x54000001,  0,          256,        0x0c000000};
    dlerror();
    has_looked = true;
    return mpi.name;
}
