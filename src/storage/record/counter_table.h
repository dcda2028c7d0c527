/* Rows for a table of counters. A counter of a variant must stand at the position that the variant
 * names. */
#pragma once

#include "storage/record/counter.h"

// clang-format off
#define OPENS(name) {name, RULE_OPENS, OP_OPEN}
#define CALLS(name, kind) {name, RULE_CALLS, kind}
#define VARIANT(name, kind) {name, RULE_VARIANT, kind}
#define CALL_NAMED(variant, kind) [(variant) - 1] = {#variant, RULE_VARIANT, kind}
#define FACT(name) {name, RULE_LAST, TALLY_NOTHING}
#define BYTES(prefix)                                                                              \
    {prefix "_BYTES_READ", RULE_SUM, TALLY_BYTES + OP_READ},                                       \
    {prefix "_BYTES_WRITTEN", RULE_SUM, TALLY_BYTES + OP_WRITE}
#define SWITCHES(prefix) {prefix "_RW_SWITCHES", RULE_SUM, TALLY_SWITCHES}
#define SIZES(prefix, way)                                                                         \
    {prefix "_0_100",    RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS},                            \
    {prefix "_100_1K",   RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 1},                        \
    {prefix "_1K_10K",   RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 2},                        \
    {prefix "_10K_100K", RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 3},                        \
    {prefix "_100K_1M",  RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 4},                        \
    {prefix "_1M_4M",    RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 5},                        \
    {prefix "_4M_10M",   RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 6},                        \
    {prefix "_10M_100M", RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 7},                        \
    {prefix "_100M_1G",  RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 8},                        \
    {prefix "_1G_PLUS",  RULE_SUM, TALLY_SIZES + (way) * SIZE_BUCKETS + 9}
#define FOUR(prefix, suffix, rule)                                                                 \
    {prefix "1" suffix, rule, 0}, {prefix "2" suffix, rule, 1},                                    \
    {prefix "3" suffix, rule, 2}, {prefix "4" suffix, rule, 3}
#define COMMON_SIZES(prefix)                                                                       \
    FOUR(prefix "_ACCESS", "_ACCESS", RULE_COMMON_SIZE),                                           \
    FOUR(prefix "_ACCESS", "_COUNT", RULE_COMMON_SIZE_COUNT)
#define SIZES_OF_MAX_TIMES(prefix)                                                                 \
    {prefix "_MAX_READ_TIME_SIZE",  RULE_SIZE_OF_MAX_TIME, TALLY_MAX_TIME_SIZE + OP_READ},         \
    {prefix "_MAX_WRITE_TIME_SIZE", RULE_SIZE_OF_MAX_TIME, TALLY_MAX_TIME_SIZE + OP_WRITE}
#define RANKS(prefix)                                                                              \
    {prefix "_FASTEST_RANK", RULE_RANK, FASTEST},                                                  \
    {prefix "_FASTEST_RANK_BYTES", RULE_RANK_BYTES, FASTEST},                                      \
    {prefix "_SLOWEST_RANK", RULE_RANK, SLOWEST},                                                  \
    {prefix "_SLOWEST_RANK_BYTES", RULE_RANK_BYTES, SLOWEST}
#define START(prefix, what) {prefix "_F_" #what "_START_TIMESTAMP", RULE_START, TALLY_FIRST_START + OP_##what}
#define END(prefix, what) {prefix "_F_" #what "_END_TIMESTAMP", RULE_END, TALLY_LAST_END + OP_##what}
#define TIMES(prefix)                                                                              \
    START(prefix, OPEN), START(prefix, READ), START(prefix, WRITE), START(prefix, CLOSE),          \
    END(prefix, OPEN), END(prefix, READ), END(prefix, WRITE), END(prefix, CLOSE),                  \
    {prefix "_F_READ_TIME",      RULE_TIME, TALLY_TIME + OP_READ},                                 \
    {prefix "_F_WRITE_TIME",     RULE_TIME, TALLY_TIME + OP_WRITE},                                \
    {prefix "_F_META_TIME",      RULE_TIME, TALLY_META_TIME},                                      \
    {prefix "_F_MAX_READ_TIME",  RULE_MAX_TIME, TALLY_MAX_TIME + OP_READ},                         \
    {prefix "_F_MAX_WRITE_TIME", RULE_MAX_TIME, TALLY_MAX_TIME + OP_WRITE}
#define RANK_TIMES(prefix)                                                                         \
    {prefix "_F_FASTEST_RANK_TIME", RULE_RANK_TIME, FASTEST},                                      \
    {prefix "_F_SLOWEST_RANK_TIME", RULE_RANK_TIME, SLOWEST}
#define VARIANCES(prefix)                                                                          \
    {prefix "_F_VARIANCE_RANK_TIME", RULE_TIME_VARIANCE, 0},                                       \
    {prefix "_F_VARIANCE_RANK_BYTES", RULE_BYTES_VARIANCE, 0}

// clang-format on
