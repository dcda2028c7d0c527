#include "stacks/read/site_sums.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <string.h>

enum {
    /* Samples that fall short of the counters by more than this have missed some site. */
    MOST_SCALING = 4,
};

void site_sum_add(struct site_sum *sum, const uint64_t fields[SITE_WIDTH])
{
    const enum figure figures[AMOUNTS] = {FIGURE_CALLS, FIGURE_BYTES + (fields[SITE_KIND] == 1),
                                          FIGURE_TIME};
    for (size_t i = 0; i < AMOUNTS; i++) {
        sum->seen[figures[i]] += fields[SITE_SEEN + i];
        sum->likely[figures[i]] += fields[SITE_LIKELY + i];
    }
}

/* Each gets what is due so far less what was given, so that rounding loses nothing. Overlapping
 * calls can make the time seen more than the time counted. */
static void scale_figure(struct site_sum *first, enum figure figure, uint64_t exact)
{
    uint64_t seen = 0, likely = 0, weights = 0, given = 0;
    for (const struct site_sum *sum = first; sum; sum = sum->next) {
        seen += sum->seen[figure];
        likely += sum->likely[figure];
    }
    bool goes_by_likely = first && first->is_estimate && exact >= seen;
    uint64_t shared = goes_by_likely ? min_u64(exact - seen, MOST_SCALING * likely) : exact;
    for (struct site_sum *sum = first; sum; sum = sum->next) {
        weights += goes_by_likely ? sum->likely[figure] : sum->seen[figure];
        uint64_t due = (uint64_t)((unsigned __int128)shared * weights /
                                  max_u64(goes_by_likely ? likely : seen, 1));
        sum->figures[figure] = (goes_by_likely ? sum->seen[figure] : 0) + due - given;
        given = due;
    }
}

void site_sums_scale(struct site_sum *first, const uint64_t exact[FIGURES])
{
    uint64_t calls = 0;
    for (const struct site_sum *sum = first; sum; sum = sum->next)
        calls += sum->seen[FIGURE_CALLS];
    for (struct site_sum *sum = first; sum; sum = sum->next)
        sum->is_estimate = calls != exact[FIGURE_CALLS];
    for (enum figure figure = 0; figure < FIGURES; figure++)
        scale_figure(first, figure, exact[figure]);
}

void site_poll_add(struct site_poll *poll, const struct site_sum *sum, enum figure by)
{
    if (!sum->stack)
        return;
    const char *site = sum->stack->site;
    uint64_t key = checksum_of(site, strlen(site)), *score = idmap_get(&poll->scores, key);
    if (!score)
        require_memory(
            idmap_put(&poll->scores, key, score = pool_take(&poll->pool, sizeof *score)));
    *score += sum->seen[by] + sum->likely[by];
    if (*score > poll->best) {
        poll->best = *score;
        poll->leader = site;
    }
}

char *site_poll_end(struct site_poll *poll)
{
    idmap_free(&poll->scores);
    pool_free(&poll->pool);
    return poll->leader ? xstrdup(poll->leader) : NULL;
}
