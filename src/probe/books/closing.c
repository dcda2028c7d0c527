#include "probe/books/closing.h"

#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "base/os/threads.h"
#include "base/range.h"
#include "probe/books/children.h"
#include "probe/books/meters.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/loader/binding.h"
#include "probe/posix/mappings.h"
#include "probe/posix/rings.h"
#include "probe/storage/writer.h"
#include "store/write/notes.h"

#include <stdlib.h>

enum {
    LONGEST_FAULT_NS = 20 * NS_PER_MS,
    SHORTEST_LIFE_NS = 50 * NS_PER_MS, /* whose time is worth accounting for */
};

static void add_note(const char *key, const uint64_t numbers[], size_t count)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    note_numbers(spool, key, numbers, count, &(struct error){0}); /* readers can do without */
    probe_leave();
}

/* Reading the counts takes a descriptor, which another thread could have been given. They also
 * reach `weft record`, through the parent's, unless that has gone. */
static bool leaves_counting_to_parent(void)
{
    struct stat threads;
    return !is_single_threaded() && collector_is_there(probe_collector()) &&
           probe_has_first_parent() && raw_stat(AT_FDCWD, "/proc/self/task", &threads) &&
           threads.st_nlink > 3;
}

/* The kernel does not say why a thread slept. So this is all the time that it slept, if faults were
 * the cause most of the times, and it had most of the process's. */
static uint64_t time_in_faults(const struct rusage *all)
{
    struct rusage own;
    char text[80], *rest;
    if (getrusage(RUSAGE_THREAD, &own) != 0 || 2 * own.ru_majflt < all->ru_majflt ||
        2 * own.ru_majflt < own.ru_nvcsw || KERNEL(gettid, 0) != getpid() ||
        !process_read(getpid(), "schedstat", text, sizeof text))
        return 0;
    uint64_t awake = strtoull(text, &rest, 10);
    awake += strtoull(rest, NULL, 10);
    return min_u64(range_size((struct range){probe_birth() + awake, clock_now()}),
                   (uint64_t)own.ru_majflt * LONGEST_FAULT_NS);
}

static void note_faults(void)
{
    struct rusage all;
    if (mappings_were_made() && getrusage(RUSAGE_SELF, &all) == 0 && all.ru_majflt > 0)
        add_note(NOTE_FAULTS,
                 (const uint64_t[FAULT_FIELDS]){(uint64_t)all.ru_majflt, time_in_faults(&all)},
                 FAULT_FIELDS);
}

static uint64_t time_in_queue(void)
{
    char text[80], *rest;
    if (leaves_counting_to_parent() || !process_read(getpid(), "schedstat", text, sizeof text))
        return 0;
    (void)strtoull(text, &rest, 10);
    return strtoull(rest, NULL, 10);
}

static void note_main_thread(void)
{
    struct timespec cpu = {0};
    if (clock_now() - probe_birth() >= SHORTEST_LIFE_NS && KERNEL(gettid, 0) == getpid() &&
        KERNEL(clock_gettime, CLOCK_THREAD_CPUTIME_ID, (uintptr_t)&cpu) == 0)
        add_note(NOTE_MAIN_THREAD,
                 (const uint64_t[MAIN_FIELDS]){(uint64_t)cpu.tv_sec * NS_PER_SECOND +
                                                   (uint64_t)cpu.tv_nsec,
                                               io_threads_time(), time_in_queue()},
                 MAIN_FIELDS);
}

static void note_kernels_counts(void *unused)
{
    (void)unused;
    uint64_t numbers[KERNEL_FIELDS];
    note_faults();
    note_main_thread();
    if (probe_settings()->is_traced || leaves_counting_to_parent() || !process_count_bytes(numbers))
        return;
    const struct spool_header *header = probe_header();
    for (size_t way = 0; header && way < DIRECTIONS; way++)
        numbers[KERNEL_SEEN + way] = meter_sum(header, METER_SEEN + way);
    if (header)
        add_note(NOTE_KERNEL, numbers, KERNEL_FIELDS);
}

static bool settle(void)
{
    if (!probe_has_begun())
        return false;
    rings_settle();
    children_note_all();
    meter_add(METER_LIBRARIES, bindings_count_loads());
    meters_settle();
    return true;
}

void books_hand_over(void)
{
    mappings_settle();
    settle();
}

void books_close(void)
{
    if (settle())
        run_on_private_stack(note_kernels_counts, NULL);
}
