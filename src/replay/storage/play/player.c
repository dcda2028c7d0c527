#include "replay/storage/play/player.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "store/format/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    FILLING_SIZE = 1 << 20,
    SHORTEST_SLEEP = 200 * 1000,
    LONGEST_BUFFERED_CALL = 1000,
};

struct player {
    const struct playing *playing;
    const struct planned_thread *thread;
    struct performer performer;
    uint64_t latest_end;
    /* Threads would slow one another if they added each call to the shared figures. */
    struct kind_figures kinds[OP_KIND_COUNT];
    struct file_figures of_file;
    uint32_t file;
    struct io_step steps[BLOCK_STEPS];
    struct call_block log;
};

void abandon_replay(const char *failed_action)
{
    fprintf(stderr, "weft: the replay cannot %s: %s\n", failed_action, strerror(errno));
    _exit(2);
}

static uint8_t *aligned_new(size_t size)
{
    uint8_t *data = aligned_alloc(PAGE, (size / PAGE + 1) * PAGE);
    require_memory(data);
    return data;
}

/* SplitMix64, since the kernel's generator is slower than many a file system. */
void noise_fill(uint8_t *data, size_t size)
{
    uint64_t state = random_id();
    for (size_t i = 0; i < size; i += sizeof state) {
        uint64_t word = state += 0x9e3779b97f4a7c15;
        word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
        word = (word ^ word >> 27) * 0x94d049bb133111eb;
        word ^= word >> 31;
        memcpy(data + i, &word, sizeof word);
    }
}

uint8_t *noise_new(size_t size)
{
    uint8_t *noise = aligned_new(size);
    noise_fill(noise, size);
    return noise;
}

static int64_t perform(struct performer *performer, struct io_step step)
{
    return performer->target->type->perform(performer, &step);
}

static int64_t fill(struct performer *performer, const struct io_step *step, uint8_t *buffer)
{
    uint64_t offset = step->offset, end = offset + step->length;
    int64_t result = perform(
        performer, (struct io_step){O_WRONLY | O_CREAT, .slot = 1, step->path, .kind = OP_OPEN});
    if (result < 0)
        return result;
    if (offset == end && end > 0)
        result = perform(performer, (struct io_step){0, end, .slot = 1, .kind = OP_TRUNCATE});
    for (performer->source = buffer; offset < end && result >= 0; offset += (uint64_t)result) {
        size_t size = min_u64(end - offset, FILLING_SIZE);
        noise_fill(buffer, size);
        result =
            perform(performer, (struct io_step){offset, size, .slot = 1, .kind = OP_WRITE}) ?: -EIO;
    }
    int64_t closed = perform(performer, (struct io_step){.slot = 1, .kind = OP_CLOSE});
    return result < 0 ? result : closed;
}

int perform_untimed(struct performer performer, const struct io_step *step, uint8_t *buffer)
{
    performer.slots = (struct open_file[2]){0};
    performer.dfs_folder = NULL;
    int64_t result =
        step->kind == STEP_FILL ? fill(&performer, step, buffer) : perform(&performer, *step);
    if (performer.target->type->dismiss)
        performer.target->type->dismiss(&performer);
    return (int)-result;
}

static int64_t transfer(struct player *player, const struct io_step *step)
{
    struct performer *performer = &player->performer;
    performer->source =
        player->playing->noise + (step->offset + (uint64_t)step->file * PAGE) % NOISE_PERIOD;
    if (step->length <= LARGEST_TRANSFER)
        return performer->target->type->perform(performer, step);
    struct io_step piece = *step;
    piece.traits &= ~ASKS_FOR_MORE;
    for (uint64_t end = step->offset + step->length; piece.offset < end;) {
        piece.length = min_u64(end - piece.offset, LARGEST_TRANSFER);
        int64_t moved = perform(performer, piece);
        if (moved < 0)
            return moved;
        piece.offset += (uint64_t)moved;
        end = moved ? end : piece.offset;
    }
    return (int64_t)(piece.offset - step->offset);
}

static void pause_until(uint64_t moment)
{
    if (moment > clock_now() + SHORTEST_SLEEP) {
        uint64_t early = moment - SHORTEST_SLEEP / 2;
        clock_nanosleep(
            CLOCK_MONOTONIC, TIMER_ABSTIME,
            &(struct timespec){(time_t)(early / NS_PER_SECOND), (long)(early % NS_PER_SECOND)},
            NULL);
    }
    while (clock_now() < moment)
        continue;
}

static void judge(const struct player *player, const struct io_step *step, int64_t result)
{
    struct outcome *outcome = player->playing->outcome;
    int64_t expected = expected_result(step);
    if (result == expected || step->traits & MAY_FAIL ||
        (expected == -ENOENT && result == -ENOTDIR))
        return;
    uint64_t place = __atomic_fetch_add(&outcome->difference_count, 1, __ATOMIC_RELAXED);
    if (place < SHOWN_DIFFERENCES)
        outcome->differences[place] =
            (struct differing_step){*step, player->thread->process->rank, result};
}

static void flush_file(struct player *player)
{
    if (player->file != NO_FILE)
        add_words(&player->playing->figures->files[player->file], &player->of_file,
                  sizeof player->of_file);
    player->of_file = (struct file_figures){0};
}

static void flush_log(struct player *player)
{
    size_t size = offsetof(struct call_block, ops) + player->log.count * sizeof(struct op);
    errno = ENOSPC; /* what a short write means */
    if (player->log.count && write(player->playing->log_fd, &player->log, size) != (ssize_t)size)
        abandon_replay("keep its calls in a temporary file in TMPDIR");
    player->log.count = 0;
}

static void log_call(struct player *player, const struct io_step *step, struct range time,
                     int64_t result)
{
    uint64_t start = player->playing->start;
    struct op *op = &player->log.ops[player->log.count++];
    *op = (struct op){time.start - start,
                      time.end - start,
                      step->offset,
                      step->length,
                      step->file + 1,
                      player->thread->number,
                      step->traits & IS_STDIO ? API_STDIO : API_POSIX,
                      step->kind,
                      .error = result < 0 ? (uint16_t)-result : 0,
                      .variant = step->kind == OP_LOCK ? step->variant : 0,
                      .handle = step->slot};
    if (step->kind < DIRECTIONS && result >= 0)
        op->length = (uint64_t)result;
    if (step->other_path)
        op->length = step->other_file + 1;
    if (player->log.count == BLOCK_STEPS)
        flush_log(player);
}

static void play_timed(struct player *player, const struct io_step *step)
{
    struct performer *performer = &player->performer;
    if (player->playing->keeps_pace)
        pause_until(player->latest_end + step->pause);
    struct range time = {.start = clock_now()};
    int64_t result = step->kind < DIRECTIONS ? transfer(player, step)
                                             : performer->target->type->perform(performer, step);
    player->latest_end = time.end = clock_now();
    if (step->variant == WAS_BUFFERED && step->traits & IS_STDIO &&
        range_size(time) < LONGEST_BUFFERED_CALL)
        time.start = time.end;
    if (step->file != player->file)
        flush_file(player);
    player->file = step->file;
    count_call(player->kinds, &player->of_file, step->kind, result > 0 ? (uint64_t)result : 0,
               range_size(time));
    judge(player, step, result);
    if (player->playing->log_fd >= 0)
        log_call(player, step, time, result);
}

static void play_untimed(struct player *player, const struct io_step *step)
{
    if (step->kind == STEP_FILL) {
        uint8_t *buffer = aligned_new(NOISE_PERIOD);
        judge(player, step, -perform_untimed(player->performer, step, buffer));
        free(buffer);
        return;
    }
    int64_t result = perform(&player->performer, *step);
    if (step->kind == STEP_SIGNAL)
        gate_signal(&player->playing->gates, (uint32_t)step->offset);
    else if (step->kind == STEP_WAIT)
        gate_wait(&player->playing->gates, (uint32_t)step->offset);
    else
        judge(player, step, result);
}

void play_thread(const struct playing *playing, size_t process, const struct planned_thread *thread,
                 struct open_file slots[])
{
    struct player *player = xcalloc(1, sizeof *player);
    size_t buffer_size = min_u64(thread->longest_read, LARGEST_TRANSFER) + ASKING_MARGIN;
    player->playing = playing;
    player->thread = thread;
    player->performer = (struct performer){playing->target, playing->plan, slots,
                                           .read_buffer = aligned_new(buffer_size)};
    explicit_bzero(player->performer.read_buffer, buffer_size); /* its page faults are not timed */
    player->latest_end = playing->start;
    player->file = NO_FILE;
    player->log.process = (uint32_t)process;
    for (size_t block = 0; block <= thread->block_count; block++) {
        int count = plan_read_block(playing->plan, thread, block, player->steps);
        if (count < 0)
            abandon_replay("read its plan");
        for (const struct io_step *step = player->steps; step < player->steps + count; step++)
            (step->file == NO_FILE ? play_untimed : play_timed)(player, step);
    }
    flush_file(player);
    flush_log(player);
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++)
        if (player->kinds[kind].sums.calls)
            add_words(&playing->figures->kinds[kind], &player->kinds[kind], sizeof *player->kinds);
    add_words(&playing->outcome->indirect_opens, &player->performer.indirect_opens,
              sizeof(uint64_t));
    if (playing->target->type->dismiss)
        playing->target->type->dismiss(&player->performer);
    free(player->performer.read_buffer);
    free(player);
}
