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
                                             int shared_fd, const struct recording *recording)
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
    add_word(&line, xformat("%d", shared_fd));
    for (size_t i = 0; i < recording->path_count; i++)
        add_word(&line, xstrdup(recording->paths[i]));
    add_word(&line, NULL);
    return line;
}

static void describe_activity(const struct shared_state *shared, struct error *cause)
{
    if (shared->has_frame)
        error_add_context(cause, "%s frame %" PRIu64 " (%s)", shared->activity, shared->frame,
                          shared->label);
    else if (shared->activity[0])
        error_add_context(cause, "%s", shared->activity);
}

static void take_samples(struct replay *replay)
{
    struct shared_state *shared = replay->shared;
    uint64_t given = shared->samples_given;
    for (uint64_t taken = shared->samples_taken; taken < given; taken++) {
        const struct sample *sample = &shared->samples[taken % SAMPLE_RING];
        struct frame_group *group = idmap_get(&replay->by_key, sample->frame_key);
        if (group)
            frame_group_add_time(group, sample->time);
    }
    shared->samples_taken = given;
}

/* Time is counted in ticks, so that a replay which was suspended has not hung. */
static bool ends_in_time(struct child *child, struct replay *replay, uint64_t timeout,
                         uint64_t frame_count)
{
    const struct shared_state *shared = replay->shared;
    uint64_t last_heartbeat = 0, still_for = 0;
    while (!child_wait(child, TICK_MS)) {
        take_samples(replay);
        uint64_t heartbeat = shared->heartbeat;
        still_for =
            heartbeat == last_heartbeat && heartbeat % 2 ? still_for + TICK_MS * NS_PER_MS : 0;
        last_heartbeat = heartbeat;
        if (still_for >= timeout)
            return false;
        progress_show("replaying", shared->counts.frames, frame_count);
    }
    return true;
}

static bool is_request_to_stop(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

static enum replay_end judge_ending(const struct shared_state *shared, int status,
                                    struct error *cause)
{
    if (shared->is_complete && status == 0)
        return REPLAY_COMPLETE;
    if (shared->failure.text[0])
        *cause = shared->failure;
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
    struct shared_state *shared = replay->shared;
    shared->is_complete = shared->has_frame = false;
    shared->activity[0] = 0;
    shared->heartbeat = 0;
    struct child child = {0};
    if (!child_start(&child, command, &replay->cause)) {
        replay->end = REPLAY_FAILED;
    } else if (ends_in_time(&child, replay, timeout, frame_count)) {
        replay->end = judge_ending(shared, child.status, &replay->cause);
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
        describe_activity(shared, &replay->cause);
}

/* Returns the descriptor of its memory, which children inherit; or -1. */
static int make_shared_state(struct replay *replay, const struct accel_survey *survey,
                             const struct replay_options *options)
{
    size_t size = sizeof(struct shared_state);
    int fd = memfd_create("weft-replay", 0);
    struct shared_state *shared = fd >= 0 && ftruncate(fd, (off_t)size) == 0
                                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                                      : MAP_FAILED;
    if (shared == MAP_FAILED)
        return -1;
    memcpy(shared->library, options->runtime.library, sizeof shared->library);
    shared->directions = options->directions;
    replay->group_count = survey->group_count;
    replay->groups = xcalloc(survey->group_count, sizeof *replay->groups);
    for (size_t i = 0; i < survey->group_count; i++)
        require_memory(idmap_put(&replay->by_key, survey->groups[i]->key, &replay->groups[i]));
    replay->shared = shared;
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
    int fd = make_shared_state(replay, survey, options);
    if (fd < 0)
        return fail_errno(error, "cannot share memory with the replayer");

    keep_capture_off();
    uint64_t start = clock_now();
    struct command_line line = make_command_line(&options->runtime, program, fd, recording);
    for (size_t i = 0; i < survey->process_count && replay->end == REPLAY_COMPLETE; i++) {
        const struct stream *stream = survey->processes[i].stream;
        replay->shared->stream = stream->id;
        replay->shared->reads_files =
            strcmp(recording->paths[stream->chunks[0].file], options->imports.text) == 0;
        replay->shared->first_frame = survey->processes[i].first_frame;
        if (survey->processes[i].frame_count > 0)
            run_child(replay, line.words, options->timeout,
                      survey->frames * options->directions.iterations);
    }
    struct shared_state *shared = replay->shared;
    struct place *places[] = {&shared->first_difference.place, &shared->first_difference.rival,
                              &shared->first_variation.place, &shared->first_doubt};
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
    munmap(replay->shared, sizeof *replay->shared);
    for (size_t i = 0; i < replay->group_count; i++)
        quantiles_free(&replay->groups[i].times);
    free(replay->groups);
    idmap_free(&replay->by_key);
}
