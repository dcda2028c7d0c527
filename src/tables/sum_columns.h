/* What the tables that add storage up have in common. */
#pragma once

#include "storage/counters/sums.h"
#include "tables/cell.h"

// clang-format off
#define SUM_COLUMNS                                                                                \
    {"opens", NUMBERS}, {"stats", NUMBERS}, {"reads", NUMBERS}, {"writes", NUMBERS},               \
    {"bytes_read", NUMBERS}, {"bytes_written", NUMBERS}, {"read_ns", NUMBERS},                     \
    {"write_ns", NUMBERS}, {"meta_ns", NUMBERS}, {"time_ns", NUMBERS}, {"failures", NUMBERS},      \
    {"mapped_bytes", NUMBERS}
// clang-format on

/* Gives the cell after those of SUM_COLUMNS. */
struct cell *put_sums(struct cell *cell, const struct sums *sums);
/* The name of a command's program, without its folder. */
struct short_text program_of(const char *command);

static inline struct cell user_cell(int64_t user)
{
    return user == UNKNOWN_USER ? text_cell(NULL) : integer_cell(user);
}
