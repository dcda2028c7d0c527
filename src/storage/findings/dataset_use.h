/* What reading or writing a dataset took, and how much of that a fitting layout would spare.
 *
 * Work is reckoned in bytes handled, with so many added for each chunk or piece and for each call.
 * The rules fire only where the work done is several times the work needed. The cost is then most
 * of the measured time, however rough those numbers are. */
#pragma once

#include "storage/counters/datasets.h"
#include "storage/counters/usage.h"

struct dataset_use {
    const struct file_usage *usage;
    struct dataset_layout layout;
    enum op_kind way;
    uint64_t calls, bytes, chunks; /* the last as often as they were touched */
    uint64_t needed;               /* the bytes, with the gaps that no layout would skip */
    uint64_t independent_calls;
    uint64_t pieces, moved; /* the calls and bytes beneath, as far as the layout explains them */
    uint64_t all_pieces, all_moved;
    uint64_t time, lead_time;
    uint64_t chunk_size;        /* 0 unless it is chunked */
    uint64_t lengths[MAX_RANK]; /* of the access that took longest in all; 0 if it has no shape */
    uint64_t strides[MAX_RANK];
    const struct file_facts *shared; /* of its file, if several ranks use it through MPI-IO */
    double fair_time;                /* for each byte, in the accesses that were left out */
};

/* Of the accesses whose own work_ratio is at least that. False if there was no such transfer, or
 * the layout is not known. */
bool dataset_use_of(struct dataset_use *use, const struct file_usage *usage, enum op_kind way,
                    double least_ratio);

/* Bytes that went through the filters or the file system. */
uint64_t bytes_handled(const struct dataset_use *use);
/* The work done, as a multiple of what the same calls would need at best. */
double work_ratio(const struct dataset_use *use);
/* Of the work needed, the share that fewer and larger calls would spare. */
double share_of_calls(const struct dataset_use *use);
/* The bytes of the chunks that one access touches. */
uint64_t cache_needed(const struct dataset_use *use);
/* Whether the same chunks were loaded again and again. */
bool is_reloaded(const struct dataset_use *use);

/* A chunk of up to 1 MiB that lies along the accesses. With `may_grow`, it spans several. */
void fitting_chunk(const struct dataset_use *use, bool may_grow, uint64_t chunk[MAX_RANK]);
