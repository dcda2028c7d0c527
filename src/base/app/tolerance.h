/* How far two runs' numbers may differ. Zeroed allows nothing. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct tolerance {
    bool is_given;
    double count, percent; /* within either is enough */
};

/* Adds "10" or "2.5%"; for a time, "5ms" or "2.5%". */
bool tolerance_read(const char *text, bool is_time, struct tolerance *tolerance,
                    struct error *error);

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* A percentage is of `whole`. */
static inline bool is_tolerated(const struct tolerance *tolerance, uint64_t a, uint64_t b,
                                uint64_t whole)
{
    double change = (double)distance_between(a, b);
    return change <= tolerance->count || 100 * change <= tolerance->percent * (double)whole;
}

/* Times always differ, so they are judged only if a tolerance is given, and faster is fine. */
static inline bool is_time_tolerated(const struct tolerance *tolerance, uint64_t a, uint64_t b)
{
    return !tolerance->is_given || b <= a || is_tolerated(tolerance, a, b, a);
}
