#include "probe/books/meters.h"

#include "base/os/rawio.h"
#include "probe/core/core.h"

#include <sys/mman.h>

enum {
    /* A forked child that does no more than this needs no stream. Readers allow for that. */
    MOST_UNREPORTED = 4096,
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

static _Atomic uint64_t early[METER_COUNT];
static __thread struct spool_header *volatile header_in_use;

static size_t own_shard(void)
{
    static atomic_uint latest;
    static __thread unsigned shard;
    shard = shard ?: ++latest;
    return shard % METER_SHARDS;
}

static void add_quietly(enum meter meter, uint64_t amount)
{
    struct spool_header *interrupted = header_in_use, *header = probe_header();
    header_in_use = header;
    atomic_fetch_add_explicit(header && probe_epoch() ? &header->meters[own_shard()][meter]
                                                      : &early[meter],
                              amount, memory_order_relaxed);
    header_in_use = interrupted;
}

void meters_settle(void)
{
    for (size_t meter = 0; probe_epoch() && meter < METER_COUNT; meter++)
        if (early[meter])
            add_quietly(meter, atomic_exchange(&early[meter], 0));
}

void meter_add(enum meter meter, uint64_t amount)
{
    add_quietly(meter, amount);
    if (!probe_epoch() && (meter >= METER_SYSTEM || early[meter] > MOST_UNREPORTED) &&
        probe_begin())
        meters_settle();
}

static void meter_own_call(bool is_write, uint64_t bytes)
{
    add_quietly(METER_SEEN + is_write, bytes);
}

/* If a signal handler forked, the child may return to a header that it lacks. */
static void forget_parent(void)
{
    for (size_t meter = 0; meter < METER_COUNT; meter++)
        if (early[meter])
            early[meter] = 0;
    if (header_in_use)
        KERNEL(mmap, (uintptr_t)header_in_use, sizeof *header_in_use, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

__attribute__((constructor)) static void start_metering(void)
{
    raw_meter = meter_own_call;
    if (__sanitizer_set_report_path)
        add_quietly(METER_SANITIZED, 1);
    pthread_atfork(NULL, NULL, forget_parent);
}
