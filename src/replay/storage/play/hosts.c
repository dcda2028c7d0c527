#include "replay/storage/play/hosts.h"

#include "base/app/alloc.h"
#include "base/os/environment.h"
#include "launch/process/launch.h"
#include "launch/process/mpi_abi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE_MPI "WEFT_MPI"

enum {
    NOTE_TAG = 1,
    DATA_TAG,
    LONGEST_MESSAGE = 1 << 30,
    NAP_US = 200, /* MPI's own waits would keep a core busy */
};

static struct mpi_abi mpi;

static void call_mpi(const char *name, const uintptr_t a[7])
{
    typedef int function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                         uintptr_t);
    ((function *)dlsym(RTLD_DEFAULT, name))(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

#define MPI(name, ...) call_mpi("PMPI_" #name, (const uintptr_t[7]){__VA_ARGS__})
#define ANY_STATUS ((uintptr_t)(uint64_t[8]){0})

/* Open MPI is started through PMIx, and MPICH and its kin mostly through PMI. */
static bool load_library(struct error *error)
{
    static const char *const open_mpi[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", NULL};
    static const char *const mpich[] = {"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12",
                                        "libmpi_gnu.so.12", NULL};
    const char *const chosen[] = {environment_value(VARIABLE_MPI), NULL};
    bool is_pmix = *environment_value("PMIX_RANK") && !*environment_value("PMI_RANK");
    const char *const *names = **chosen ? chosen : is_pmix ? open_mpi : mpich;
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_NOW | RTLD_GLOBAL);
        if (library)
            return (mpi_abi_identify(library, *name, &mpi) && dlsym(library, "PMPI_Ibarrier")) ||
                   fail(error, "%s is no MPI that weft knows", *name);
    }
    return fail(error,
                "the ranks of a replay need MPI, and cannot load %s; set " VARIABLE_MPI
                " to the path of its library",
                *names);
}

bool hosts_join(struct hosts *hosts, struct error *error)
{
    struct launch launch;
    launch_read(&launch);
    *hosts = (struct hosts){0, 1};
    if (!launch.key || launch.size == 1)
        return true;
    if (!load_library(error))
        return false;
    MPI(Init, 0, 0);
    MPI(Comm_rank, mpi.world, (uintptr_t)&hosts->own);
    MPI(Comm_size, mpi.world, (uintptr_t)&hosts->count);
    if (hosts->count == 1)
        MPI(Finalize, 0);
    return hosts->count > 1 || (!launch.size && !launch.rank) ||
           fail(error,
                "%s does not reach the other ranks of this launch; give srun the right --mpi, "
                "or set " VARIABLE_MPI " to the library of the launcher's MPI",
                mpi.name);
}

void hosts_leave(const struct hosts *hosts)
{
    if (hosts->count > 1)
        MPI(Finalize, 0);
}

void hosts_send_note(uint32_t host, struct host_note note)
{
    MPI(Send, (uintptr_t)&note, sizeof note, mpi.byte, host, NOTE_TAG, mpi.world);
}

bool hosts_take_note(struct host_note *note)
{
    int has_come = 0;
    MPI(Iprobe, (uintptr_t)mpi.any_source, NOTE_TAG, mpi.world, (uintptr_t)&has_come, ANY_STATUS);
    if (has_come)
        MPI(Recv, (uintptr_t)note, sizeof *note, mpi.byte, (uintptr_t)mpi.any_source, NOTE_TAG,
            mpi.world, ANY_STATUS);
    return has_come;
}

void hosts_send(uint32_t host, const void *data, size_t size)
{
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        MPI(Send, (uintptr_t)data + done, min_u64(size - done, LONGEST_MESSAGE), mpi.byte, host,
            DATA_TAG, mpi.world);
}

void hosts_receive(uint32_t host, void *data, size_t size)
{
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        MPI(Recv, (uintptr_t)data + done, min_u64(size - done, LONGEST_MESSAGE), mpi.byte, host,
            DATA_TAG, mpi.world, ANY_STATUS);
}

bool hosts_have_met(struct meeting *meeting)
{
    int is_done = 0;
    if (!meeting->is_reached)
        MPI(Ibarrier, mpi.world, (uintptr_t)&meeting->request);
    meeting->is_reached = true;
    MPI(Test, (uintptr_t)&meeting->request, (uintptr_t)&is_done, ANY_STATUS);
    return is_done;
}

void hosts_share(const struct hosts *hosts, void *data, size_t size)
{
    if (hosts->count > 1)
        MPI(Bcast, (uintptr_t)data, size, mpi.byte, 0, mpi.world);
}

/* Along a binomial tree, in the order of the hosts. */
void hosts_gather(const struct hosts *hosts, void *data, size_t size,
                  void (*add)(void *sum, const void *more, size_t size))
{
    void *more = xcalloc(1, size);
    for (uint64_t distance = 1; distance < hosts->count; distance *= 2) {
        if (hosts->own & distance) {
            hosts_send((uint32_t)(hosts->own - distance), data, size);
            break;
        }
        if (hosts->own + distance < hosts->count) {
            hosts_receive((uint32_t)(hosts->own + distance), more, size);
            add(data, more, size);
        }
    }
    free(more);
}

static void keep_first_error(void *sum, const void *more, size_t size)
{
    if (!*((struct error *)sum)->text)
        memcpy(sum, more, size);
}

bool hosts_agree(const struct hosts *hosts, bool ok, struct error *error)
{
    if (hosts->count == 1)
        return ok;
    if (ok)
        *error = (struct error){""};
    for (struct meeting meeting = {0}; !hosts_have_met(&meeting);)
        usleep(NAP_US);
    hosts_gather(hosts, error, sizeof *error, keep_first_error);
    hosts_share(hosts, error, sizeof *error);
    return !*error->text;
}
