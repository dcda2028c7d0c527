#include "storage/counters/module.h"

#include "base/app/alloc.h"
#include "storage/record/daos_calls.h"
#include "storage/record/mpiio_calls.h"

// clang-format off
#define CALLS(name, kind) {name, RULE_CALLS, kind}
#define VARIANT(name, kind) {name, RULE_VARIANT, kind}
#define CALL_NAMED(variant, kind) [(variant) - 1] = {#variant, RULE_VARIANT, kind}
#define COUNT(name) {name, RULE_SUM, TALLY_NOTHING}
#define FACT(name) {name, RULE_LAST, TALLY_NOTHING}
#define BYTES(prefix)                                                                              \
    {prefix "_BYTES_READ", RULE_SUM, TALLY_BYTES + OP_READ},                                       \
    {prefix "_BYTES_WRITTEN", RULE_SUM, TALLY_BYTES + OP_WRITE}
#define SWITCHES(prefix) {prefix "_RW_SWITCHES", RULE_SUM, TALLY_SWITCHES}
#define FIVE(prefix) FACT(prefix "1"), FACT(prefix "2"), FACT(prefix "3"), FACT(prefix "4"), FACT(prefix "5")
#define SHAPE(prefix) FACT(prefix "_ACCESS"), FIVE(prefix "_LENGTH_D"), FIVE(prefix "_STRIDE_D")
#define COMMON_SHAPES(prefix)                                                                      \
    SHAPE(prefix "_ACCESS1"), SHAPE(prefix "_ACCESS2"), SHAPE(prefix "_ACCESS3"),                  \
    SHAPE(prefix "_ACCESS4"), FOUR(prefix "_ACCESS", "_COUNT", RULE_COMMON_SIZE_COUNT)
#define ARRAY_FORMS(prefix)                                                                        \
    COUNT(prefix), COUNT(prefix "1"), COUNT(prefix "A"), COUNT(prefix "S"), COUNT(prefix "M"),     \
    COUNT(prefix "N")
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
    {"POSIX_OPENS", RULE_OPENS, OP_OPEN},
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
    {"POSIX_RENAMED_FROM", RULE_ID, TALLY_RENAMED_FROM},
    {"POSIX_MODE", RULE_LAST, TALLY_MODE},
    BYTES("POSIX"),
    {"POSIX_MAX_BYTE_READ", RULE_MAX, TALLY_MAX_BYTE + OP_READ},
    {"POSIX_MAX_BYTE_WRITTEN", RULE_MAX, TALLY_MAX_BYTE + OP_WRITE},
    {"POSIX_CONSEC_READS", RULE_SUM, TALLY_CONSECUTIVE + OP_READ},
    {"POSIX_CONSEC_WRITES", RULE_SUM, TALLY_CONSECUTIVE + OP_WRITE},
    {"POSIX_SEQ_READS", RULE_SUM, TALLY_SEQUENTIAL + OP_READ},
    {"POSIX_SEQ_WRITES", RULE_SUM, TALLY_SEQUENTIAL + OP_WRITE},
    SWITCHES("POSIX"),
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
    {"STDIO_OPENS", RULE_OPENS, OP_OPEN},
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

static const struct counter mpiio[] = {
    CALL_NAMED(MPIIO_INDEP_OPENS, OP_OPEN),  CALL_NAMED(MPIIO_COLL_OPENS, OP_OPEN),
    CALL_NAMED(MPIIO_INDEP_READS, OP_READ),  CALL_NAMED(MPIIO_INDEP_WRITES, OP_WRITE),
    CALL_NAMED(MPIIO_COLL_READS, OP_READ),   CALL_NAMED(MPIIO_COLL_WRITES, OP_WRITE),
    CALL_NAMED(MPIIO_SPLIT_READS, OP_READ),  CALL_NAMED(MPIIO_SPLIT_WRITES, OP_WRITE),
    CALL_NAMED(MPIIO_NB_READS, OP_READ),     CALL_NAMED(MPIIO_NB_WRITES, OP_WRITE),
    CALL_NAMED(MPIIO_SYNCS, OP_FSYNC),
    CALL_NAMED(MPIIO_HINTS, OP_OTHER),
    CALL_NAMED(MPIIO_VIEWS, OP_OTHER),
    {"MPIIO_MODE", RULE_LAST, TALLY_MODE},
    BYTES("MPIIO"), SWITCHES("MPIIO"), SIZES_OF_MAX_TIMES("MPIIO"),
    SIZES("MPIIO_SIZE_READ_AGG", OP_READ), SIZES("MPIIO_SIZE_WRITE_AGG", OP_WRITE),
    COMMON_SIZES("MPIIO"), RANKS("MPIIO"), TIMES("MPIIO"), RANK_TIMES("MPIIO"), VARIANCES("MPIIO"),
};

static const struct counter h5f[] = {
    CALLS("H5F_OPENS", OP_OPEN), CALLS("H5F_FLUSHES", OP_FLUSH), FACT("H5F_USE_MPIIO"),
    START("H5F", OPEN), START("H5F", CLOSE), END("H5F", OPEN), END("H5F", CLOSE),
    {"H5F_F_META_TIME", RULE_TIME, TALLY_META_TIME},
};

static const struct counter h5d[] = {
    CALLS("H5D_OPENS", OP_OPEN), CALLS("H5D_READS", OP_READ), CALLS("H5D_WRITES", OP_WRITE),
    CALLS("H5D_FLUSHES", OP_FLUSH), BYTES("H5D"), SWITCHES("H5D"),
    COUNT("H5D_REGULAR_HYPERSLAB_SELECTS"), COUNT("H5D_IRREGULAR_HYPERSLAB_SELECTS"),
    COUNT("H5D_POINT_SELECTS"), SIZES_OF_MAX_TIMES("H5D"),
    SIZES("H5D_SIZE_READ_AGG", OP_READ), SIZES("H5D_SIZE_WRITE_AGG", OP_WRITE),
    COMMON_SHAPES("H5D"),
    FACT("H5D_DATASPACE_NDIMS"), FACT("H5D_DATASPACE_NPOINTS"), FACT("H5D_DATATYPE_SIZE"),
    FIVE("H5D_CHUNK_SIZE_D"), FACT("H5D_USE_MPIIO_COLLECTIVE"), FACT("H5D_USE_DEPRECATED"),
    RANKS("H5D"), TIMES("H5D"), RANK_TIMES("H5D"), VARIANCES("H5D"),
    {"H5D_FILE_REC_ID", RULE_ID, TALLY_NOTHING},
};

/* Its bytes are those of its variables over again. */
static const struct counter pnetcdf_file[] = {
    VARIANT("PNETCDF_FILE_CREATES", OP_OPEN), VARIANT("PNETCDF_FILE_OPENS", OP_OPEN),
    VARIANT("PNETCDF_FILE_REDEFS", OP_OTHER), VARIANT("PNETCDF_FILE_INDEP_WAITS", OP_OTHER),
    VARIANT("PNETCDF_FILE_COLL_WAITS", OP_OTHER), CALLS("PNETCDF_FILE_SYNCS", OP_FSYNC),
    BYTES("PNETCDF_FILE"), COUNT("PNETCDF_FILE_WAIT_FAILURES"),
    START("PNETCDF_FILE", OPEN), START("PNETCDF_FILE", CLOSE),
    {"PNETCDF_FILE_F_WAIT_START_TIMESTAMP", RULE_START, TALLY_NOTHING},
    END("PNETCDF_FILE", OPEN), END("PNETCDF_FILE", CLOSE),
    {"PNETCDF_FILE_F_WAIT_END_TIMESTAMP", RULE_END, TALLY_NOTHING},
    {"PNETCDF_FILE_F_META_TIME", RULE_TIME, TALLY_META_TIME},
    {"PNETCDF_FILE_F_WAIT_TIME", RULE_TIME, TALLY_NOTHING},
};

static const struct counter pnetcdf_var[] = {
    CALLS("PNETCDF_VAR_OPENS", OP_OPEN),
    VARIANT("PNETCDF_VAR_INDEP_READS", OP_READ), VARIANT("PNETCDF_VAR_INDEP_WRITES", OP_WRITE),
    VARIANT("PNETCDF_VAR_COLL_READS", OP_READ),  VARIANT("PNETCDF_VAR_COLL_WRITES", OP_WRITE),
    VARIANT("PNETCDF_VAR_NB_READS", OP_READ),    VARIANT("PNETCDF_VAR_NB_WRITES", OP_WRITE),
    BYTES("PNETCDF_VAR"), SWITCHES("PNETCDF_VAR"),
    ARRAY_FORMS("PNETCDF_VAR_PUT_VAR"), COUNT("PNETCDF_VAR_PUT_VARD"),
    ARRAY_FORMS("PNETCDF_VAR_GET_VAR"), COUNT("PNETCDF_VAR_GET_VARD"),
    ARRAY_FORMS("PNETCDF_VAR_IPUT_VAR"), ARRAY_FORMS("PNETCDF_VAR_IGET_VAR"),
    ARRAY_FORMS("PNETCDF_VAR_BPUT_VAR"), SIZES_OF_MAX_TIMES("PNETCDF_VAR"),
    SIZES("PNETCDF_VAR_SIZE_READ_AGG", OP_READ), SIZES("PNETCDF_VAR_SIZE_WRITE_AGG", OP_WRITE),
    COMMON_SHAPES("PNETCDF_VAR"),
    FACT("PNETCDF_VAR_NDIMS"), FACT("PNETCDF_VAR_NPOINTS"), FACT("PNETCDF_VAR_DATATYPE_SIZE"),
    FACT("PNETCDF_VAR_IS_RECORD_VAR"),
    RANKS("PNETCDF_VAR"), TIMES("PNETCDF_VAR"), RANK_TIMES("PNETCDF_VAR"), VARIANCES("PNETCDF_VAR"),
    {"PNETCDF_VAR_FILE_REC_ID", RULE_ID, TALLY_NOTHING},
};

static const struct counter bgq[] = {
    FACT("BGQ_CSJOBID"), FACT("BGQ_NNODES"), FACT("BGQ_RANKSPERNODE"), FACT("BGQ_DDRPERNODE"),
    FACT("BGQ_INODES"), FACT("BGQ_ANODES"), FACT("BGQ_BNODES"), FACT("BGQ_CNODES"),
    FACT("BGQ_DNODES"), FACT("BGQ_ENODES"), FACT("BGQ_TORUSENABLED"),
    {"BGQ_F_TIMESTAMP", RULE_START, TALLY_NOTHING},
};

/* A count for each server follows. */
static const struct counter mdhim[] = {
    CALLS("MDHIM_PUTS", OP_WRITE), CALLS("MDHIM_GETS", OP_READ),
    {"MDHIM_PUT_MAX_SIZE", RULE_MAX, TALLY_NOTHING}, {"MDHIM_GET_MAX_SIZE", RULE_MAX, TALLY_NOTHING},
    FACT("MDHIM_SERVERS"),
    {"MDHIM_F_PUT_TIMESTAMP", RULE_START, TALLY_NOTHING},
    {"MDHIM_F_GET_TIMESTAMP", RULE_START, TALLY_NOTHING},
    {"MDHIM_F_PUT_MAX_DURATION", RULE_MAX_TIME, TALLY_NOTHING},
    {"MDHIM_F_GET_MAX_DURATION", RULE_MAX_TIME, TALLY_NOTHING},
};

static const struct counter dfs[] = {
    CALL_NAMED(DFS_OPENS, OP_OPEN),   CALL_NAMED(DFS_GLOBAL_OPENS, OP_OPEN),
    CALL_NAMED(DFS_LOOKUPS, OP_OPEN), CALL_NAMED(DFS_DUPS, OP_OPEN),
    CALL_NAMED(DFS_READS, OP_READ),   CALL_NAMED(DFS_READXS, OP_READ),
    CALL_NAMED(DFS_WRITES, OP_WRITE), CALL_NAMED(DFS_WRITEXS, OP_WRITE),
    {"DFS_NB_READS", RULE_SUM, TALLY_ASYNC_TRANSFERS + OP_READ},
    {"DFS_NB_WRITES", RULE_SUM, TALLY_ASYNC_TRANSFERS + OP_WRITE},
    CALL_NAMED(DFS_GET_SIZES, OP_STAT), CALL_NAMED(DFS_PUNCHES, OP_TRUNCATE),
    CALL_NAMED(DFS_REMOVES, OP_REMOVE), CALL_NAMED(DFS_STATS, OP_STAT),
    BYTES("DFS"), SWITCHES("DFS"), SIZES_OF_MAX_TIMES("DFS"),
    SIZES("DFS_SIZE_READ", OP_READ), SIZES("DFS_SIZE_WRITE", OP_WRITE), COMMON_SIZES("DFS"),
    {"DFS_CHUNK_SIZE", RULE_OBJECT, OBJECT_CHUNK_SIZE},
    RANKS("DFS"), TIMES("DFS"), RANK_TIMES("DFS"),
};

static const struct counter daos[] = {
    CALL_NAMED(DAOS_OBJ_OPENS, OP_OPEN),
    CALL_NAMED(DAOS_OBJ_FETCHES, OP_READ),
    CALL_NAMED(DAOS_OBJ_UPDATES, OP_WRITE),
    CALL_NAMED(DAOS_OBJ_PUNCHES, OP_REMOVE),
    CALL_NAMED(DAOS_OBJ_DKEY_PUNCHES, OP_TRUNCATE),
    CALL_NAMED(DAOS_OBJ_AKEY_PUNCHES, OP_TRUNCATE),
    CALL_NAMED(DAOS_OBJ_DKEY_LISTS, OP_LIST),
    CALL_NAMED(DAOS_OBJ_AKEY_LISTS, OP_LIST),
    CALL_NAMED(DAOS_OBJ_RECX_LISTS, OP_LIST),
    CALL_NAMED(DAOS_ARRAY_OPENS, OP_OPEN),
    CALL_NAMED(DAOS_ARRAY_READS, OP_READ),
    CALL_NAMED(DAOS_ARRAY_WRITES, OP_WRITE),
    CALL_NAMED(DAOS_ARRAY_GET_SIZES, OP_STAT),
    CALL_NAMED(DAOS_ARRAY_SET_SIZES, OP_TRUNCATE),
    CALL_NAMED(DAOS_ARRAY_STATS, OP_STAT),
    CALL_NAMED(DAOS_ARRAY_PUNCHES, OP_TRUNCATE),
    CALL_NAMED(DAOS_ARRAY_DESTROYS, OP_REMOVE),
    CALL_NAMED(DAOS_KV_OPENS, OP_OPEN),
    CALL_NAMED(DAOS_KV_GETS, OP_READ),
    CALL_NAMED(DAOS_KV_PUTS, OP_WRITE),
    CALL_NAMED(DAOS_KV_REMOVES, OP_TRUNCATE),
    CALL_NAMED(DAOS_KV_LISTS, OP_LIST),
    CALL_NAMED(DAOS_KV_DESTROYS, OP_REMOVE),
    {"DAOS_NB_OPS", RULE_SUM, TALLY_ASYNC_CALLS},
    BYTES("DAOS"), SWITCHES("DAOS"), SIZES_OF_MAX_TIMES("DAOS"),
    SIZES("DAOS_SIZE_READ", OP_READ), SIZES("DAOS_SIZE_WRITE", OP_WRITE), COMMON_SIZES("DAOS"),
    {"DAOS_OBJ_OTYPE", RULE_OBJECT_TYPE, 0},
    {"DAOS_ARRAY_CELL_SIZE", RULE_OBJECT, OBJECT_CELL_SIZE},
    {"DAOS_ARRAY_CHUNK_SIZE", RULE_OBJECT, OBJECT_CHUNK_SIZE},
    RANKS("DAOS"), TIMES("DAOS"), RANK_TIMES("DAOS"),
};

#define MODULE(id, name, counters, traits) [id] = {id, traits, name, counters, COUNT_OF(counters)}
#define UNTABLED(id, name) [id] = {id, 0, name, NULL, 0}

static const struct module modules[MODULE_COUNT] = {
    MODULE(MODULE_POSIX,        "POSIX",        posix,        HAS_SUMS | HAS_TOTALS),
    MODULE(MODULE_MPIIO,        "MPI-IO",       mpiio,        HAS_SUMS | HAS_TOTALS),
    MODULE(MODULE_H5F,          "H5F",          h5f,          HAS_SUMS),
    MODULE(MODULE_H5D,          "H5D",          h5d,          HAS_SUMS),
    MODULE(MODULE_PNETCDF_FILE, "PNETCDF_FILE", pnetcdf_file, HAS_SUMS),
    MODULE(MODULE_PNETCDF_VAR,  "PNETCDF_VAR",  pnetcdf_var,  HAS_SUMS),
    MODULE(MODULE_BGQ,          "BG/Q",         bgq,          0),
    MODULE(MODULE_STDIO,        "STDIO",        stdio,        HAS_SUMS | HAS_TOTALS),
    MODULE(MODULE_MDHIM,        "MDHIM",        mdhim,        HAS_SUMS),
    MODULE(MODULE_DFS,          "DFS",          dfs,          HAS_SUMS | HAS_TOTALS | HAS_CONTAINER),
    MODULE(MODULE_DAOS,         "DAOS",         daos,         HAS_SUMS | HAS_TOTALS | HAS_CONTAINER | HAS_OBJECT_ID),
    UNTABLED(MODULE_LUSTRE,     "LUSTRE"),
    UNTABLED(MODULE_APMPI,      "APMPI"),
    UNTABLED(MODULE_HEATMAP,    "HEATMAP"),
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

const char *module_trace_name(const struct module *module)
{
    return module->id == MODULE_MPIIO ? "MPIIO" : module->name;
}

const struct module *module_of_api(enum io_api api)
{
    static const uint8_t ids[API_COUNT] = {[API_POSIX] = MODULE_POSIX,
                                           [API_STDIO] = MODULE_STDIO,
                                           [API_DFS] = MODULE_DFS,
                                           [API_DAOS] = MODULE_DAOS,
                                           [API_MPIIO] = MODULE_MPIIO};
    return &modules[ids[api]];
}

int module_find(const struct module *module, enum counter_rule rule, unsigned field)
{
    for (size_t i = 0; i < module->count; i++)
        if (module->counters[i].rule == rule && module->counters[i].field == field)
            return (int)i;
    return -1;
}
