/* What differs between the statistics, the designs and the endings of two sets of invocations. */
#pragma once

#include "base/app/tolerance.h"
#include "fabric/analysis/compare.h"
#include "fabric/analysis/token_changes.h"

enum {
    COMPARED_FIELDS = 6,
};

extern const struct compared_field {
    const char *name;
    enum count_field field;
    bool is_in_cycles; /* a percentage is then of the run's cycles, not of the count itself */
} compared_fields[COMPARED_FIELDS];

struct node_change {
    const char *kernel, *name;
    bool is_present[2], is_known[COMPARED_FIELDS];
    uint64_t counts[2][COMPARED_FIELDS];
    uint64_t size; /* the sum of the differences, but 0 for wiring, which only follows */
    bool is_tolerated;
    bool is_channel; /* then the first three counts are its transfers, starved and stalled cycles */
};

struct fabric_changes {
    uint64_t cycles[2], config_cycles[2];
    struct divergence divergence;
    struct messages breaks; /* in endings, outputs and the number of invocations: never tolerated */
    struct messages settings;  /* of the two designs */
    struct node_change *nodes; /* those that changed, the largest change first */
    size_t node_count;
    struct token_changes tokens;
    bool is_same, is_tolerated;
    /* The counts are of whole invocations, so the verdict on a part of them may ignore those. */
    bool are_counts_judged, are_cycles_tolerated;
};

/* The filter's nodes limit what is compared, and the rest of it where a divergence is sought. */
void fabric_changes_find(struct fabric_changes *changes,
                         const struct fabric_survey *const surveys[2], const struct filter *filter,
                         const struct tolerance *tolerance);
/* Compares only the endings and what crossed the channels, whenever it did. */
void fabric_changes_find_tokens(struct fabric_changes *changes,
                                const struct fabric_survey *const surveys[2]);
void fabric_changes_free(struct fabric_changes *changes);

/* "at cycle 7, only A has node_fire at node 7 (fu_muli)". The caller frees it. */
char *divergence_text(const struct divergence *divergence);
