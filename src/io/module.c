#include "io/module.h"

#include "base/alloc.h"

// clang-format off
#define CALLS(name, kind) {name, RULE_SUM, TALLY_CALLS + (kind)}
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

static const struct counter posix[] = {
    {"POSIX_OPENS", RULE_OPENS, TALLY_CALLS + OP_OPEN},
    CALLS("POSIX_FILENOS", OP_FILENO),
    CALLS("POSIX_DUPS", OP_DUP),
    CALLS("POSIX_READS", OP_READ),
    CALLS("POSIX_WRITES", OP_WRITE),
    CALLS("POSIX_SEEKS", OP_SEEK),
    CALLS("POSIX_STATS", OP_STAT),
    CALLS("POSIX_MMAPS", OP_MMAP),
    CALLS("POSIX_FSYNCS", OP_FSYNC),
    CALLS("POSIX_FDSYNCS", OP_FDSYNC),
    CALLS("POSIX_RENAME_SOURCES", OP_RENAME_FROM),
    CALLS("POSIX_RENAME_TARGETS", OP_RENAME_TO),
    {"POSIX_RENAMED_FROM", RULE_LAST, TALLY_RENAMED_FROM},
    {"POSIX_MODE", RULE_LAST, TALLY_MODE},
    {"POSIX_BYTES_READ", RULE_SUM, TALLY_BYTES + OP_READ},
    {"POSIX_BYTES_WRITTEN", RULE_SUM, TALLY_BYTES + OP_WRITE},
    {"POSIX_MAX_BYTE_READ", RULE_MAX, TALLY_MAX_BYTE + OP_READ},
    {"POSIX_MAX_BYTE_WRITTEN", RULE_MAX, TALLY_MAX_BYTE + OP_WRITE},
    {"POSIX_CONSEC_READS", RULE_SUM, TALLY_CONSECUTIVE + OP_READ},
    {"POSIX_CONSEC_WRITES", RULE_SUM, TALLY_CONSECUTIVE + OP_WRITE},
    {"POSIX_SEQ_READS", RULE_SUM, TALLY_SEQUENTIAL + OP_READ},
    {"POSIX_SEQ_WRITES", RULE_SUM, TALLY_SEQUENTIAL + OP_WRITE},
    {"POSIX_RW_SWITCHES", RULE_SUM, TALLY_SWITCHES},
    {"POSIX_MEM_NOT_ALIGNED", RULE_SUM, TALLY_OFF_WORD},
    {"POSIX_MEM_ALIGNMENT", RULE_MEMORY_ALIGNMENT, 0},
    {"POSIX_FILE_NOT_ALIGNED", RULE_SUM, TALLY_OFF_BLOCK},
    {"POSIX_FILE_ALIGNMENT", RULE_FILE_ALIGNMENT, 0},
    SIZES_OF_MAX_TIMES("POSIX"),
    SIZES("POSIX_SIZE_READ", OP_READ),
    SIZES("POSIX_SIZE_WRITE", OP_WRITE),
    FOUR("POSIX_STRIDE", "_STRIDE", RULE_COMMON_STRIDE),
    FOUR("POSIX_STRIDE", "_COUNT", RULE_COMMON_STRIDE_COUNT),
    COMMON_SIZES("POSIX"),
    RANKS("POSIX"),
    TIMES("POSIX"),
    RANK_TIMES("POSIX"),
    VARIANCES("POSIX"),
};

static const struct counter stdio[] = {
    {"STDIO_OPENS", RULE_OPENS, TALLY_CALLS + OP_OPEN},
    CALLS("STDIO_FDOPENS", OP_FDOPEN),
    CALLS("STDIO_READS", OP_READ),
    CALLS("STDIO_WRITES", OP_WRITE),
    CALLS("STDIO_SEEKS", OP_SEEK),
    CALLS("STDIO_FLUSHES", OP_FLUSH),
    {"STDIO_BYTES_WRITTEN", RULE_SUM, TALLY_BYTES + OP_WRITE},
    {"STDIO_BYTES_READ", RULE_SUM, TALLY_BYTES + OP_READ},
    {"STDIO_MAX_BYTE_READ", RULE_MAX, TALLY_MAX_BYTE + OP_READ},
    {"STDIO_MAX_BYTE_WRITTEN", RULE_MAX, TALLY_MAX_BYTE + OP_WRITE},
    RANKS("STDIO"),
    {"STDIO_F_META_TIME", RULE_TIME, TALLY_META_TIME},
    {"STDIO_F_WRITE_TIME", RULE_TIME, TALLY_TIME + OP_WRITE},
    {"STDIO_F_READ_TIME", RULE_TIME, TALLY_TIME + OP_READ},
    START("STDIO", OPEN), START("STDIO", CLOSE), START("STDIO", WRITE), START("STDIO", READ),
    END("STDIO", OPEN), END("STDIO", CLOSE), END("STDIO", WRITE), END("STDIO", READ),
    RANK_TIMES("STDIO"),
    VARIANCES("STDIO"),
};

#define MODULE(id, name, counters) [id] = {id, name, counters, COUNT_OF(counters)}

static const struct module modules[MODULE_COUNT] = {
    MODULE(MODULE_POSIX, "POSIX", posix),
    MODULE(MODULE_STDIO, "STDIO", stdio),
};
// clang-format on

const struct module *module_with_id(unsigned id)
{
    return id < MODULE_COUNT && modules[id].name ? &modules[id] : NULL;
}

const struct module *module_after(const struct module *module)
{
    for (unsigned id = module ? module->id + 1 : 0; id < MODULE_COUNT; id++)
        if (modules[id].name)
            return &modules[id];
    return NULL;
}

const struct module *module_of_api(enum io_api api)
{
    static const uint8_t ids[API_COUNT] = {[API_POSIX] = MODULE_POSIX, [API_STDIO] = MODULE_STDIO};
    return &modules[ids[api]];
}

int module_find(const struct module *module, enum counter_rule rule, unsigned field)
{
    for (size_t i = 0; i < module->count; i++)
        if (module->counters[i].rule == rule && module->counters[i].field == field)
            return (int)i;
    return -1;
}
