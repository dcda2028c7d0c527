/* weft-replayer STATE FILE…: the child in which `weft replay` runs XRT. STATE is a descriptor. */
#include "launch/read/open.h"
#include "replay/xrt/threads.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct shared_state *map_shared_state(const char *descriptor)
{
    uint64_t fd;
    struct stat status;
    if (!parse_count(descriptor, &fd) || fstat((int)fd, &status) != 0 ||
        (size_t)status.st_size < sizeof(struct shared_state))
        return NULL;
    void *shared =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    close((int)fd);
    return shared == MAP_FAILED ? NULL : shared;
}

static bool play(struct shared_state *shared, struct recording *recording)
{
    struct accel_process process = {.first_frame = shared->first_frame};
    for (size_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].id == shared->stream)
            process.stream = &recording->streams[i];
    if (!process.stream)
        return fail(&shared->failure, "the recording changed during the replay");
    struct player player;
    player_open(&player, shared, recording, &process);
    for (uint64_t i = 0; i < shared->directions.iterations; i++) {
        if (i > 0)
            player_rewind(&player);
        if (!play_on_threads(&player) || !player_finish(&player))
            return false;
    }
    player_close(&player);
    return true;
}

int main(int argc, char **argv)
{
    struct shared_state *shared = argc > 2 ? map_shared_state(argv[1]) : NULL;
    if (!shared) {
        fputs("weft-replayer is a part of `weft replay`, which starts it\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what XRT prints is no part of the results */

    struct recording recording;
    /* After a failure frames may be in flight, and XRT's destructors would wait for them. */
    if (!xrt_open(shared->library, shared->xrt_version, sizeof shared->xrt_version,
                  &shared->failure) ||
        !recording_open(&recording, argv + 2, SCAN_HEADERS, &shared->failure) ||
        !play(shared, &recording))
        _exit(2);
    recording_close(&recording);
    /* XRT's own teardown, which follows, can hang too. */
    shared->is_complete = true;
    shared->heartbeat++;
    return 0;
}
