#include "storage/record/rank_comparison.h"

#include "base/os/clock.h"

struct rank_comparison rank_comparison_of(int64_t rank, const struct tally *tally)
{
    uint64_t time = tally_time(tally), bytes = tally_bytes(tally);
    return (struct rank_comparison){1,
                                    {{rank, time, bytes}, {rank, time, bytes}},
                                    {(double)time / NS_PER_SECOND, 0},
                                    {(double)bytes, 0}};
}

/* By the method of Chan, Golub and LeVeque, which subtracts no large squares. */
static void spread_add(struct spread *spread, double count, struct spread more, double more_count)
{
    double distance = more.mean - spread->mean, share = more_count / (count + more_count);
    spread->mean += distance * share;
    spread->squares += more.squares + distance * distance * count * share;
}

void rank_comparison_add(struct rank_comparison *ranks, const struct rank_comparison *more)
{
    for (size_t end = 0; end < RANK_ENDS; end++) {
        uint64_t holder = ranks->ends[end].time, time = more->ends[end].time;
        if (ranks->count == 0 || (end == FASTEST ? time < holder : time > holder))
            ranks->ends[end] = more->ends[end];
    }
    spread_add(&ranks->time, (double)ranks->count, more->time, (double)more->count);
    spread_add(&ranks->bytes, (double)ranks->count, more->bytes, (double)more->count);
    ranks->count += more->count;
}
