#include "probe/storage/ticks.h"

enum {
    SHARP_PER_MICROSECOND = 3, /* a reading that took longer was interrupted */
    CALIBRATION_NS = 4 * NS_PER_MS,
};

struct reading {
    uint64_t ticks, time;
    bool is_sharp;
};

static atomic_bool is_taken; /* by a calibration, and for good once the matter is settled */
_Atomic uint64_t tick_scale;
__thread volatile uint64_t tick_offset, tick_anchor;
__thread uint64_t tick_latest;

static struct reading read_both(void)
{
    uint64_t before = read_counter(), time = clock_now(), after = read_counter();
    return (struct reading){before + (after - before) / 2, time,
                            (after - before) * SHARP_PER_MICROSECOND <= counts_per_microsecond()};
}

uint64_t ticks_anchor(void)
{
    struct reading reading = read_both();
    if (reading.is_sharp) {
        uint64_t scaled = ticks_scaled(reading.ticks, tick_scale);
        tick_offset = reading.time - scaled;
        tick_anchor = scaled;
    }
    return reading.time;
}

void ticks_calibrate(const struct collector *collector)
{
    static struct reading first;
    if (is_taken || atomic_exchange(&is_taken, true) ||
        (!first.time && !(collector ? collector->is_counter_steady : counter_is_steady())))
        return;
    struct reading latest = read_both();
    if (!first.is_sharp)
        first = latest;
    if (latest.is_sharp && latest.time - first.time >= CALIBRATION_NS && latest.ticks > first.ticks)
        tick_scale =
            ((unsigned __int128)(latest.time - first.time) << 32) / (latest.ticks - first.ticks);
    else
        is_taken = false;
}

void ticks_go_without_counter(void)
{
    is_taken = true;
    tick_scale = 0;
    shared_clock = CLOCK_MONOTONIC_COARSE;
}
