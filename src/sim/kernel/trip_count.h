/* How often a loop turns, by its own test. */
#pragma once

#include "sim/kernel/binding.h"

/* The loop ends with the first iteration in which this node's result is so. */
struct exit_test {
    enum {
        NO_EXIT,
        EXIT_IF_TRUE,
        EXIT_IF_FALSE,
        EXIT_IF_CHANGED, /* from that of the first iteration */
    } kind;
    uint16_t node;
};

/* Errors say why the count cannot be known before the run. */
bool find_trip_count(const struct kernel *kernel, const struct invocation *invocation,
                     struct exit_test test, uint64_t *count, struct error *error);
