/* weft-replayer BOARD FILE…: the child in which `weft replay` runs XRT. BOARD is a descriptor. */
#include "launch/read/open.h"
#include "replay/xrt/threads.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct board *map_board(const char *descriptor)
{
    uint64_t fd;
    struct stat status;
    if (!parse_count(descriptor, &fd) || fstat((int)fd, &status) != 0 ||
        (size_t)status.st_size < sizeof(struct board))
        return NULL;
    void *board =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    close((int)fd);
    return board == MAP_FAILED ? NULL : board;
}

static bool play(struct board *board, struct recording *recording)
{
    struct accel_process process = {.first_frame = board->first_frame};
    for (size_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].id == board->stream)
            process.stream = &recording->streams[i];
    if (!process.stream)
        return fail(&board->failure, "the recording changed during the replay");
    struct player player;
    player_open(&player, board, recording, &process);
    for (uint64_t i = 0; i < board->directions.iterations; i++) {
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
    struct board *board = argc > 2 ? map_board(argv[1]) : NULL;
    if (!board) {
        fputs("weft-replayer is a part of `weft replay`, which starts it\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what XRT prints is no part of the results */

    struct recording recording;
    /* After a failure frames may be in flight, and XRT's destructors would wait for them. */
    if (!xrt_open(board->library, board->xrt_version, sizeof board->xrt_version, &board->failure) ||
        !recording_open(&recording, argv + 2, SCAN_HEADERS, &board->failure) ||
        !play(board, &recording))
        _exit(2);
    recording_close(&recording);
    /* XRT's own teardown, which follows, can hang too. */
    board->is_complete = true;
    board->heartbeat++;
    return 0;
}
