#include "probe/storage/ticks.h"

#include "base/os/rawio.h"

#include <string.h>

enum {
    SHARP_TICKS = 1000, /* a reading that took longer was interrupted */
    CALIBRATION_NS = 4 * NS_PER_MS,
};

struct reading {
    uint64_t ticks, time;
    bool is_sharp;
};

_Atomic uint64_t tick_scale;
__thread volatile uint64_t tick_offset, tick_anchor;

static struct reading read_both(void)
{
    uint64_t before = read_counter(), time = clock_now(), after = read_counter();
    return (struct reading){before + (after - before) / 2, time, after - before < SHARP_TICKS};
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

/* The kernel has then found the counter steady, and equal on all processors. */
static bool kernel_trusts_counter(void)
{
    char name[8] = "";
    int fd = raw_open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
    if (fd >= 0) {
        raw_read_at(fd, name, sizeof name - 1, 0);
        raw_close(fd);
    }
    return read_counter() && strcmp(name, "tsc\n") == 0;
}

void ticks_calibrate(void)
{
    static atomic_bool is_taken; /* and stays so once the matter is settled */
    static struct reading first;
    if (is_taken || atomic_exchange(&is_taken, true) || (!first.time && !kernel_trusts_counter()))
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
