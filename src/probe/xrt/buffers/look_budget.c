#include "probe/xrt/buffers/look_budget.h"

#include "base/os/clock.h"

enum {
    MOST_CREDIT = 50 * NS_PER_MS,
    TIME_PER_CREDIT = 20,
    /* For planning: the looks before and after a frame together, on a slow machine. */
    BYTES_PER_NS = 2,
    SMALLEST_SLICE = 1 << 20,
    FRAMES_PER_CLOCK = 8, /* for small looks, which cost little more than the clock does */
    LONGEST_WAIT = 200 * NS_PER_MS,
};

static struct {
    int64_t credit;
    uint64_t time, frame; /* when the credit last grew */
} budget;

void look_budget_begin(void)
{
    budget.credit = MOST_CREDIT;
    budget.time = clock_now();
    budget.frame = 0;
}

/* Reads the clock if that many frames have started since it last did. */
static int64_t credit_after(uint64_t frames)
{
    if (registry.frame_count - budget.frame >= frames) {
        uint64_t now = clock_now();
        budget.credit += (int64_t)((now - budget.time) / TIME_PER_CREDIT);
        budget.credit = budget.credit < MOST_CREDIT ? budget.credit : MOST_CREDIT;
        budget.time = now;
        budget.frame = registry.frame_count;
    }
    return budget.credit;
}

/* No buffer may take more than half of what there is, so the smaller ones come first. The largest
 * get what those leave, and a slice now and then even if they leave nothing. */
struct range look_budget_range(struct buffer *buffer)
{
    int64_t credit = credit_after(1);
    if (credit <= 0)
        return (struct range){0};
    uint64_t size = range_size(buffer->reach);
    if (size / BYTES_PER_NS <= (uint64_t)credit / 2) {
        buffer->turn_time = budget.time;
        return buffer->reach;
    }
    uint64_t spare = range_size((struct range){MOST_CREDIT / 2, (uint64_t)credit}) * BYTES_PER_NS;
    if (spare < SMALLEST_SLICE && budget.time - buffer->turn_time < LONGEST_WAIT)
        return (struct range){0};
    uint64_t start = max_u64(buffer->turn_position, buffer->reach.start);
    uint64_t end = (start + max_u64(spare, SMALLEST_SLICE)) / BLOCK_SIZE * BLOCK_SIZE;
    buffer->turn_time = budget.time;
    buffer->turn_position = end < buffer->reach.end ? end : 0;
    return (struct range){start, min_u64(end, buffer->reach.end)};
}

bool look_budget_allows(struct range range)
{
    bool has_time = credit_after(FRAMES_PER_CLOCK) > MOST_CREDIT / 2;
    budget.credit -= has_time ? (int64_t)(range_size(range) / BYTES_PER_NS) : 0;
    return has_time;
}

/* The thread's own clock, so that a busy machine does not use the credit up. */
uint64_t look_budget_start(struct range range)
{
    return is_small(range) ? 0 : clock_read(CLOCK_THREAD_CPUTIME_ID);
}

void look_budget_charge(uint64_t start)
{
    if (start)
        budget.credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
    /* What is watched in every frame must not shut the rest out for ever after. */
    budget.credit = budget.credit > -MOST_CREDIT ? budget.credit : -MOST_CREDIT;
}
