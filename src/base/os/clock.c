#include "base/os/clock.h"

#include "base/os/rawio.h"

#include <string.h>

_Atomic clockid_t shared_clock = CLOCK_MONOTONIC;

bool counter_is_steady(void)
{
    char name[32] = "";
    int fd = raw_open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
    if (fd >= 0) {
        raw_read_at(fd, name, sizeof name - 1, 0);
        raw_close(fd);
    }
    return strcmp(name, COUNTER_CLOCKSOURCE "\n") == 0 && read_counter();
}
