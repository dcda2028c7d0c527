#include "probe/posix/pages.h"

#include "base/os/rawio.h"
#include "base/os/threads.h"
#include "probe/core/confinement.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/ticks.h"

enum {
    FIRST_CREDIT_NS = 50 * NS_PER_MS,
    TIME_PER_CREDIT = 50,
    NS_PER_PAGE = 20, /* for planning */
    PAGES_AT_ONCE = 4096,
    FEW_PAGES = 256,
};

#define IS_PRESENT_OR_SWAPPED (3ULL << 62)

/* Gives how many of the pages count, or a negative number. */
typedef long page_counter(uintptr_t start, size_t count, void *scratch, int fd);

static long count_cached(uintptr_t start, size_t count, void *scratch, int fd)
{
    (void)fd;
    const uint8_t *states = scratch;
    long sum = KERNEL(mincore, start, count * whole_pages(1), (uintptr_t)states);
    for (size_t i = 0; sum >= 0 && i < count; i++)
        sum += states[i] & 1;
    return sum;
}

/* Given no nodes, this call moves nothing, and tells where each page is. */
static long count_placed(uintptr_t start, size_t count, void *scratch, int fd)
{
    (void)fd;
    uintptr_t *pages = scratch;
    int *nodes = memset(pages + count, 0, count * sizeof *nodes);
    for (size_t i = 0; i < count; i++)
        pages[i] = start + i * whole_pages(1);
    long sum = KERNEL(move_pages, 0, count, (uintptr_t)pages, 0, (uintptr_t)nodes, 0);
    for (size_t i = 0; sum >= 0 && i < count; i++)
        sum += nodes[i] >= 0;
    return sum;
}

static long count_listed(uintptr_t start, size_t count, void *scratch, int fd)
{
    const uint64_t *entries = scratch;
    size_t size = count * sizeof *entries;
    if (KERNEL(pread64, fd, (uintptr_t)entries, size, start / whole_pages(1) * sizeof *entries) !=
        (long)size)
        return -1;
    long sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (entries[i] & IS_PRESENT_OR_SWAPPED) != 0;
    return sum;
}

static bool count_pages(struct range memory, page_counter *counter, int fd, uint64_t *bytes)
{
    static _Atomic uint64_t spent;
    uint64_t page = whole_pages(1), start = ticks_now(),
             left = (range_size(memory) + page - 1) / page;
    uint64_t credit = FIRST_CREDIT_NS + (start - probe_birth()) / TIME_PER_CREDIT;
    char *scratch = spent + left * NS_PER_PAGE < credit ? scratch_take() : NULL;
    long found = scratch ? 0 : -1;
    *bytes = 0;
    for (uintptr_t at = memory.start; found >= 0 && left > 0; at += PAGES_AT_ONCE * page) {
        found = counter(at, min_u64(left, PAGES_AT_ONCE), scratch, fd);
        left -= min_u64(left, PAGES_AT_ONCE);
        *bytes = min_u64(*bytes + (uint64_t)found * page, range_size(memory));
    }
    if (scratch)
        scratch_give_back(scratch);
    spent += ticks_now() - start;
    return found >= 0;
}

bool pages_count_cached(struct range memory, uint64_t *bytes)
{
    return count_pages(memory, count_cached, -1, bytes);
}

/* The list in /proc is quicker to read, but takes a descriptor. */
bool pages_count_mapped_in(struct range memory, uint64_t *bytes)
{
    bool is_small = range_size(memory) <= (uint64_t)FEW_PAGES * whole_pages(1);
    if ((is_small || !is_single_threaded()) && confinement_is_absent() &&
        count_pages(memory, count_placed, -1, bytes))
        return true;
    int saved_errno = errno, fd = raw_open("/proc/self/pagemap", O_RDONLY);
    bool is_counted = fd >= 0 && count_pages(memory, count_listed, fd, bytes);
    if (fd >= 0)
        raw_close(fd);
    errno = saved_errno;
    return is_counted;
}
