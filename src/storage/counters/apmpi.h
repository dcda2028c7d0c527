/* Records of MODULE_APMPI, AutoPerf's profile of MPI calls: one header, and one record for each
 * rank. */
#pragma once

#include "storage/counters/record.h"

enum apmpi_word {
    APMPI_HAS_SYNC_TIMES = 1,
    APMPI_VARIANCES,
    APMPI_HEADER_WORDS = APMPI_VARIANCES + 2,

    APMPI_HOST = 636,
    APMPI_HOST_SIZE = 128,
    APMPI_RANK_WORDS = APMPI_HOST + APMPI_HOST_SIZE / 8,
    /* In memory, a rank's record has the header's flag after it. */
};

void apmpi_each_counter(const struct record *record, counter_taker *take, void *context);
