#include "replay/storage/replay.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/app/progress.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "replay/storage/play/conductor.h"
#include "store/format/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

bool storage_replay_plan(struct storage_replay *replay, struct io_job *job, struct error *error)
{
    struct planning planning = {replay->request.what_if,
                                target_at(replay->request.place).type == &dfs_target,
                                .doubts = &replay->doubts};
    replay->log_fd = -1;
    replay->target = target_at(replay->request.place);
    bool ok = plan_begin(&replay->plan, replay->hosts.own, replay->hosts.count, error) &&
              (replay->has_target = replay->target.type->open(&replay->target, error)) &&
              plan_job(&replay->plan, job, &planning, error);
    replay->recorded = planning.recorded;
    replay->replayed = figures_new(job->file_count);
    if (ok && replay->request.logs_calls)
        ok = (replay->log_fd = file_temporary(error)) >= 0 &&
             (fcntl(replay->log_fd, F_SETFL, O_APPEND) == 0 ||
              fail_errno(error, "cannot append to a temporary file"));
    return hosts_agree(&replay->hosts, ok, error);
}

static bool check_room(const struct plan *plan, struct target *target, struct error *error)
{
    struct room room = target->type->room(target);
    if (plan->bytes_needed > room.bytes)
        return fail(error, "the replay needs %s, and %s has %s free",
                    size_text(plan->bytes_needed).text, target->place, size_text(room.bytes).text);
    return plan->files_needed <= room.files ||
           fail(error, "the replay needs %s, and %s has room for %" PRIu64,
                count_text(plan->files_needed, "file").text, target->place, room.files);
}

/* Host 0 makes the folders, and all share the files. */
static bool is_own_original(const struct plan *plan, size_t position, bool is_folder)
{
    return plan->originals[position].is_folder == is_folder &&
           (is_folder ? 0 : position % plan->host_count) == plan->host;
}

static bool make_originals(const struct plan *plan, struct target *target, bool are_folders,
                           struct error *error)
{
    uint8_t *buffer = noise_new(NOISE_PERIOD);
    bool ok = true;
    for (size_t i = 0; ok && i < plan->original_count; i++) {
        const struct original *original = &plan->originals[i];
        struct io_step step = {original->content.start, range_size(original->content),
                               .path = original->path, .kind = are_folders ? OP_MKDIR : STEP_FILL};
        if (!is_own_original(plan, i, are_folders))
            continue;
        progress_show("making the files that the program found", i, plan->original_count);
        ok = !(errno = perform_untimed((struct performer){target, .plan = plan}, &step, buffer)) ||
             fail_errno(error, "cannot make a copy of /%s in %s", plan_path(plan, step.path),
                        target->place);
    }
    progress_clear();
    free(buffer);
    return ok;
}

/* Otherwise the replay would be timed against the writing of these. */
static void settle_originals(const struct storage_replay *replay, struct target *target)
{
    const struct plan *plan = &replay->plan;
    if (target->type->settle)
        target->type->settle(target);
    for (size_t i = 0; target->type->evict && !replay->request.is_warm && i < plan->original_count;
         i++)
        if (is_own_original(plan, i, false) && plan->originals[i].content.end)
            target->type->evict(target, plan_path(plan, plan->originals[i].path));
}

static void add_outcome(void *sum, const void *more, size_t size)
{
    struct outcome *outcome = sum;
    const struct outcome *other = more;
    invariant(size == sizeof *outcome);
    for (uint64_t i = 0;
         i < other->difference_count && outcome->difference_count + i < SHOWN_DIFFERENCES; i++)
        outcome->differences[outcome->difference_count + i] = other->differences[i];
    outcome->difference_count += other->difference_count;
    outcome->indirect_opens += other->indirect_opens;
}

static void add_host(void *sum, const void *more, size_t size)
{
    struct figures *figures = sum;
    uint64_t elapsed = max_u64(figures->elapsed, ((const struct figures *)more)->elapsed);
    add_words(sum, more, size);
    figures->elapsed = elapsed;
}

static bool play(struct storage_replay *replay, struct target *target, bool is_last,
                 struct error *error)
{
    const struct plan *plan = &replay->plan;
    size_t file_count = replay->replayed->file_count, size = figures_size(file_count);
    struct playing playing = {plan, target, replay->request.keeps_pace,
                              .log_fd = is_last ? replay->log_fd : -1};
    if (!gates_begin(&playing.gates, plan, error))
        abandon_replay("make a pipe");
    playing.noise = noise_new(NOISE_PERIOD + min_u64(plan->longest_write, LARGEST_TRANSFER));
    playing.figures = shared_alloc(size);
    playing.outcome = shared_alloc(sizeof *playing.outcome);
    bool ok = hosts_agree(&replay->hosts, true, error);
    replay->date = clock_read(CLOCK_REALTIME);
    conduct(&playing, &replay->hosts);
    hosts_gather(&replay->hosts, playing.figures, size, add_host);
    hosts_gather(&replay->hosts, playing.outcome, sizeof *playing.outcome, add_outcome);
    add_words(replay->replayed, playing.figures, size);
    add_outcome(&replay->outcome, playing.outcome, sizeof *playing.outcome);
    *APPEND(replay->iterations, replay->iteration_count) =
        (struct iteration){playing.figures->elapsed, figures_total(playing.figures).time};
    shared_free(playing.figures, size);
    shared_free(playing.outcome, sizeof *playing.outcome);
    free(playing.noise);
    gates_end(&playing.gates);
    return ok;
}

static bool make_root(struct storage_replay *replay, struct target *target, struct error *error)
{
    bool ok = true;
    snprintf(replay->root.text, sizeof replay->root.text, "weft-replay-%016" PRIx64, random_id());
    hosts_share(&replay->hosts, &replay->root, sizeof replay->root);
    *replay->doomed = replay->root;
    if (replay->hosts.own == 0)
        ok = check_room(&replay->plan, target, error) &&
             (!(errno = target->type->make_root(target, replay->root.text)) ||
              fail_errno(error, "cannot make a folder in %s", target->place));
    return hosts_agree(&replay->hosts, ok, error);
}

static bool play_in_root(struct storage_replay *replay, struct target *target, bool is_last,
                         struct error *error)
{
    const struct hosts *hosts = &replay->hosts;
    bool has_entered =
        !(errno = target->type->enter_root(target, replay->root.text)) ||
        fail_errno(error,
                   "all ranks must share %s, and rank %" PRIu32 " cannot open the new folder there",
                   target->place, hosts->own);
    bool ok = hosts_agree(hosts, has_entered && make_originals(&replay->plan, target, true, error),
                          error) &&
              hosts_agree(hosts, make_originals(&replay->plan, target, false, error), error);
    if (ok)
        settle_originals(replay, target);
    ok = ok && play(replay, target, is_last, error);
    if (has_entered)
        target->type->leave_root(target);
    return ok;
}

static bool iterate(struct storage_replay *replay, struct target *target, bool is_last,
                    struct error *error)
{
    struct error later;
    bool is_made = make_root(replay, target, error),
         ok = is_made && play_in_root(replay, target, is_last, error);
    bool removes =
        is_made && replay->hosts.own == 0 && !(ok && is_last && replay->request.keeps_files);
    bool is_clean = !removes || !(errno = target->type->remove_root(target, replay->root.text)) ||
                    fail_errno(&later, "cannot remove %s/%s", target->place, replay->root.text);
    *replay->doomed = (struct root_name){""};
    if (!hosts_agree(&replay->hosts, is_clean, &later) && ok)
        return fail(error, "%s", later.text);
    return ok;
}

bool storage_replay_run(struct storage_replay *replay, struct error *error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGXFSZ, SIG_IGN);
    bool ok = true;
    for (uint64_t left = replay->request.iterations; ok && left > 0; left--)
        ok = iterate(replay, &replay->target, left == 1, error);
    return ok;
}

void storage_replay_free(struct storage_replay *replay)
{
    if (replay->has_target)
        replay->target.type->close(&replay->target);
    plan_free(&replay->plan);
    free(replay->recorded);
    free(replay->replayed);
    free(replay->iterations);
    if (replay->log_fd >= 0)
        close(replay->log_fd);
}
