#include "probe/mpi/roll.h"

#include "base/rawio.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    OUT_OF_THE_WAY = 200, /* so that MPI's descriptors have the numbers that they would have had */
};

static struct sockaddr_un name_of(const struct launch *launch, uint32_t rank)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "weft.%u.%" PRIx64 ".%u", geteuid(),
             launch->key, rank);
    return name;
}

int roll_sign(const struct launch *launch)
{
    struct sockaddr_un name = name_of(launch, launch->rank);
    long low = KERNEL(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
    long fd = KERNEL(fcntl, low, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    KERNEL(close, low);
    if (KERNEL(bind, fd, (uintptr_t)&name, sizeof name) == 0)
        return (int)fd;
    KERNEL(close, fd);
    return -1;
}

/* Nothing is sent. A socket that is connected to a third gives EPERM, and so is there too. */
bool roll_is_complete(const struct launch *launch, int fd)
{
    for (uint32_t rank = 0; fd >= 0 && rank < launch->size; rank++) {
        struct sockaddr_un name = name_of(launch, rank);
        if (KERNEL(connect, fd, (uintptr_t)&name, sizeof name) == -ECONNREFUSED)
            return false;
    }
    return fd >= 0;
}
