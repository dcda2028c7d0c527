/* How often a loop turns, by its own test. */
#pragma once

#include "sim/kernel/binding.h"

/* The loop ends with the iteration in which this node's result is true, or else false. */
struct exit_test {
    bool exists, leaves_if_true;
    uint16_t node;
};

/* Errors say why the count cannot be known before the run. */
bool find_trip_count(const struct kernel *kernel, const struct invocation *invocation,
                     struct exit_test test, uint64_t *count, struct error *error);
