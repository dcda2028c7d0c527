#include "storage/counters/apmpi.h"

#include "base/app/alloc.h"

enum call_trait {
    MOVES_BYTES = 1 << 0,
    SYNCHRONISES = 1 << 1,
};

// clang-format off
static const struct call_family {
    unsigned traits;
    const char *names;
} families[] = {
    {MOVES_BYTES, "SEND SSEND RSEND BSEND RECV SENDRECV SENDRECV_REPLACE ISEND ISSEND IRSEND IBSEND IRECV"},
    {0, "PROBE IPROBE TEST TESTANY TESTALL TESTSOME WAIT WAITANY WAITALL WAITSOME"},
    {SYNCHRONISES, "BARRIER"},
    {0, "IBARRIER"},
    {MOVES_BYTES | SYNCHRONISES, "BCAST GATHER GATHERV SCATTER SCATTERV SCAN EXSCAN ALLGATHER ALLGATHERV "
                                 "REDUCE ALLREDUCE REDUCE_SCATTER ALLTOALL ALLTOALLV ALLTOALLW"},
    {MOVES_BYTES, "IBCAST IGATHER IGATHERV ISCATTER ISCATTERV ISCAN IEXSCAN IALLGATHER IALLGATHERV "
                  "IREDUCE IALLREDUCE IREDUCE_SCATTER IALLTOALL IALLTOALLV IALLTOALLW "
                  "PUT GET ACCUMULATE GET_ACCUMULATE"},
    {0, "FETCH_AND_OP COMPARE_AND_SWAP WIN_FENCE WIN_START WIN_COMPLETE WIN_POST WIN_WAIT WIN_TEST "
        "WIN_LOCK WIN_UNLOCK WIN_UNLOCK_ALL WIN_FLUSH WIN_FLUSH_ALL WIN_FLUSH_LOCAL "
        "WIN_FLUSH_LOCAL_ALL WIN_SYNC"},
};

/* A record has each part in turn, for every call. A counter is for the calls that have its traits. */
static const struct part {
    enum shown_as form;
    struct { const char *suffix; unsigned traits; } counters[9];
} parts[] = {
    {SHOWN_UNSIGNED, {{"CALL_COUNT", 0}, {"TOTAL_BYTES", MOVES_BYTES},
                      {"MSG_SIZE_AGG_0_256", MOVES_BYTES}, {"MSG_SIZE_AGG_256_1K", MOVES_BYTES},
                      {"MSG_SIZE_AGG_1K_8K", MOVES_BYTES}, {"MSG_SIZE_AGG_8K_256K", MOVES_BYTES},
                      {"MSG_SIZE_AGG_256K_1M", MOVES_BYTES}, {"MSG_SIZE_AGG_1M_PLUS", MOVES_BYTES}}},
    {SHOWN_REAL, {{"TOTAL_TIME", 0}, {"MIN_TIME", 0}, {"MAX_TIME", 0}}},
    {SHOWN_REAL, {{"TOTAL_SYNC_TIME", SYNCHRONISES}}},
};
// clang-format on

/* Gives the value after the part's. */
static const union counter_value *each_in_part(const struct part *part,
                                               const union counter_value *value,
                                               bool has_sync_times, counter_taker *take,
                                               void *context)
{
    for (const struct call_family *family = families; family < families + COUNT_OF(families);
         family++) {
        for (const char *call = family->names, *end; *call; call = end + (*end == ' ')) {
            end = strchrnul(call, ' ');
            char name[LONGEST_COUNTER_NAME],
                *suffix = stpcpy(mempcpy(stpcpy(name, "MPI_"), call, (size_t)(end - call)), "_");
            for (size_t i = 0; part->counters[i].suffix; i++) {
                unsigned traits = part->counters[i].traits;
                if (traits & ~family->traits)
                    continue;
                stpcpy(suffix, part->counters[i].suffix);
                if (has_sync_times || !(traits & SYNCHRONISES))
                    take(&(struct counter_row){name, part->form, *value, NULL}, context);
                value++;
            }
        }
    }
    return value;
}

void apmpi_each_counter(const struct record *record, counter_taker *take, void *context)
{
    static const char *const last_names[][2] = {
        {"MPI_TOTAL_COMM_TIME", "MPI_TOTAL_COMM_SYNC_TIME"},
        {"MPI_TOTAL_COMM_TIME_VARIANCE", "MPI_TOTAL_COMM_SYNC_TIME_VARIANCE"}};
    bool is_header = record->value_count == APMPI_HEADER_WORDS;
    bool has_sync_times = record->values[is_header ? APMPI_HAS_SYNC_TIMES : APMPI_RANK_WORDS].id;
    const union counter_value *value = record->values + (is_header ? APMPI_VARIANCES : 0);
    if (!is_header) {
        char host[APMPI_HOST_SIZE + 1] = "";
        memcpy(host, &record->values[APMPI_HOST], APMPI_HOST_SIZE);
        take(&(struct counter_row){"MPI_PROCESSOR_NAME", SHOWN_TEXT, {0}, host}, context);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            value = each_in_part(&parts[i], value, has_sync_times, take, context);
    }
    for (size_t i = 0; i < 1U + has_sync_times; i++)
        take(&(struct counter_row){last_names[is_header][i], SHOWN_REAL, value[i], NULL}, context);
}
