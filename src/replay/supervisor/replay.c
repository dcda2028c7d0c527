#include "replay/supervisor/replay.h"

#include "base/app/alloc.h"
#include "base/app/child/child.h"
#include "base/app/files/install.h"
#include "base/app/progress.h"
#include "base/os/clock.h"
#include "launch/process/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 20,
    SHORTEST_DEFAULT_TIMEOUT_S = 10,
    DEFAULT_TIMEOUT_FACTOR = 10,
    KILL_PATIENCE_MS = 5000, /* a process that is stuck in a driver may never die */
};

struct command_line {
    char **words;
    size_t count;
};

uint64_t replay_default_timeout(const struct accel_survey *survey)
{
    uint64_t longest = min_u64(survey->longest_time, UINT64_MAX / DEFAULT_TIMEOUT_FACTOR);
    return max_u64((uint64_t)SHORTEST_DEFAULT_TIMEOUT_S * NS_PER_SECOND,
                   longest * DEFAULT_TIMEOUT_FACTOR);
}

static void add_word(struct command_line *line, char *owned)
{
    *APPEND(line->words, line->count) = owned;
}

static struct command_line make_command_line(const struct runtime *runtime, const char *program,
                                             int board_fd, const struct recording *recording)
{
    struct command_line line = {0};
    if (runtime->loader[0]) {
        const char *others = getenv("LD_LIBRARY_PATH");
        bool has_others = others && *others;
        add_word(&line, xstrdup(runtime->loader));
        add_word(&line, xstrdup("--library-path"));
        add_word(&line, xformat("%s%s%s", runtime->folder, has_others ? ":" : "",
                                has_others ? others : ""));
    }
    add_word(&line, xstrdup(program));
    add_word(&line, xformat("%d", board_fd));
    for (size_t i = 0; i < recording->path_count; i++)
        add_word(&line, xstrdup(recording->paths[i]));
    add_word(&line, NULL);
    return line;
}

static void describe_activity(const struct board *board, struct error *cause)
{
    if (board->has_frame)
        error_add_context(cause, "%s frame %" PRIu64 " (%s)", board->activity, board->frame,
                          board->label);
    else if (board->activity[0])
        error_add_context(cause, "%s", board->activity);
}

static void take_samples(struct replay *replay)
{
    struct board *board = replay->board;
    uint64_t given = board->samples_given;
    for (uint64_t taken = board->samples_taken; taken < given; taken++) {
        const struct sample *sample = &board->samples[taken % SAMPLE_RING];
        struct frame_group *group = idmap_get(&replay->by_key, sample->frame_key);
        if (group)
            frame_group_add_time(group, sample->time);
    }
    board->samples_taken = given;
}

/* Time is counted in ticks, so that a replay which was suspended has not hung. */
static bool ends_in_time(struct child *child, struct replay *replay, uint64_t timeout,
                         uint64_t frame_count)
{
    const struct board *board = replay->board;
    uint64_t last_heartbeat = 0, still_for = 0;
    while (!child_wait(child, TICK_MS)) {
        take_samples(replay);
        uint64_t heartbeat = board->heartbeat;
        still_for =
            heartbeat == last_heartbeat && heartbeat % 2 ? still_for + TICK_MS * NS_PER_MS : 0;
        last_heartbeat = heartbeat;
        if (still_for >= timeout)
            return false;
        progress_show("replaying", board->counts.frames, frame_count);
    }
    return true;
}

static bool is_request_to_stop(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

static enum replay_end judge_ending(const struct board *board, int status, struct error *cause)
{
    if (board->is_complete && status == 0)
        return REPLAY_COMPLETE;
    if (board->failure.text[0])
        *cause = board->failure;
    else if (WIFSIGNALED(status))
        error_set(cause, "XRT's process was killed by signal %d (%s)", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else
        error_set(cause, "XRT's process exited with status %d", WEXITSTATUS(status));
    return WIFSIGNALED(status) && is_request_to_stop(WTERMSIG(status)) ? REPLAY_INTERRUPTED
                                                                       : REPLAY_FAILED;
}

static void run_child(struct replay *replay, char *const command[], uint64_t timeout,
                      uint64_t frame_count)
{
    struct board *board = replay->board;
    board->is_complete = board->has_frame = false;
    board->activity[0] = 0;
    board->heartbeat = 0;
    struct child child = {0};
    if (!child_start(&child, command, &replay->cause)) {
        replay->end = REPLAY_FAILED;
    } else if (ends_in_time(&child, replay, timeout, frame_count)) {
        replay->end = judge_ending(board, child.status, &replay->cause);
    } else {
        kill(child.pid, SIGKILL);
        child_wait(&child, KILL_PATIENCE_MS);
        replay->end = REPLAY_HUNG;
        error_set(&replay->cause, "no answer within %s", duration_text(timeout).text);
    }
    progress_clear();
    take_samples(replay);
    replay->status = child.status;
    if (replay->end != REPLAY_COMPLETE)
        describe_activity(board, &replay->cause);
}

/* Returns the descriptor of its memory, which children inherit; or -1. */
static int make_board(struct replay *replay, const struct accel_survey *survey,
                      const struct replay_options *options)
{
    size_t size = sizeof(struct board);
    int fd = memfd_create("weft-replay", 0);
    struct board *board = fd >= 0 && ftruncate(fd, (off_t)size) == 0
                              ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                              : MAP_FAILED;
    if (board == MAP_FAILED)
        return -1;
    memcpy(board->library, options->runtime.library, sizeof board->library);
    board->directions = options->directions;
    replay->group_count = survey->group_count;
    replay->groups = xcalloc(survey->group_count, sizeof *replay->groups);
    for (size_t i = 0; i < survey->group_count; i++)
        require_memory(idmap_put(&replay->by_key, survey->groups[i]->key, &replay->groups[i]));
    replay->board = board;
    return fd;
}

/* The user's xrt.ini may still ask for the capture that is being replayed. */
static void keep_capture_off(void)
{
    require_memory(setenv("Runtime.capture_frames", "0", 0) == 0);
    require_memory(getenv(VARIABLE_LAST) || setenv(VARIABLE_FRAMES, "0-", 0) == 0);
}

bool replay_run(struct replay *replay, const struct recording *recording,
                const struct accel_survey *survey, const struct replay_options *options,
                struct error *error)
{
    *replay = (struct replay){0};
    char program[PATH_MAX];
    if (!install_find("lib/weft/weft-replayer", program, error))
        return false;
    int fd = make_board(replay, survey, options);
    if (fd < 0)
        return fail_errno(error, "cannot share memory with the replayer");

    keep_capture_off();
    uint64_t start = clock_now();
    struct command_line line = make_command_line(&options->runtime, program, fd, recording);
    for (size_t i = 0; i < survey->process_count && replay->end == REPLAY_COMPLETE; i++) {
        const struct stream *stream = survey->processes[i].stream;
        replay->board->stream = stream->id;
        replay->board->reads_files =
            strcmp(recording->paths[stream->chunks[0].file], options->imports.text) == 0;
        replay->board->first_frame = survey->processes[i].first_frame;
        if (survey->processes[i].frame_count > 0)
            run_child(replay, line.words, options->timeout,
                      survey->frames * options->directions.iterations);
    }
    struct board *board = replay->board;
    struct place *places[] = {&board->first_difference.place, &board->first_difference.rival,
                              &board->first_variation.place, &board->first_doubt};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        place_name_design(&survey->inventory, places[i]);
    replay->duration = clock_now() - start;
    for (size_t i = 0; i < replay->group_count; i++)
        quantiles_finish(&replay->groups[i].times);
    for (size_t i = 0; i < line.count; i++)
        free(line.words[i]);
    free(line.words);
    close(fd);
    return true;
}

void replay_free(struct replay *replay)
{
    munmap(replay->board, sizeof *replay->board);
    for (size_t i = 0; i < replay->group_count; i++)
        quantiles_free(&replay->groups[i].times);
    free(replay->groups);
    idmap_free(&replay->by_key);
}
