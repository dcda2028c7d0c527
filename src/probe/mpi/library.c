#include "probe/mpi/library.h"

#include <dlfcn.h>

struct mpi_abi mpi;
__thread bool is_within_mpi;

bool mpi_identify(void)
{
    static struct real any_function = {.name = "PMPI_Comm_rank"};
    static bool has_looked;
    Dl_info place;
    if (has_looked || !dladdr((void *)real_function(&any_function), &place))
        return mpi.name;
    mpi_abi_identify(dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD), place.dli_fname, &mpi);
    has_looked = true;
    return mpi.name;
}
