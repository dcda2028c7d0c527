#include "base/app/progress.h"

#include "base/os/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_DELAY = 500 * NS_PER_MS,
    INTERVAL = 100 * NS_PER_MS,
};

static uint64_t next_time;
static bool is_enabled, is_shown;

void progress_enable(void)
{
    is_enabled = isatty(STDERR_FILENO);
}

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
    if (!is_enabled)
        return;
    uint64_t now = clock_now();
    next_time = next_time ?: now + FIRST_DELAY;
    if (now < next_time || total == 0)
        return;
    fprintf(stderr, "\rweft: %s, %.0f%%\033[K", activity, 100.0 * (double)done / (double)total);
    next_time = now + INTERVAL;
    is_shown = true;
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
