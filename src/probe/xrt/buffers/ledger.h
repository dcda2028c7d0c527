/* Keeps account of what the recording knows of each byte of a memory. Ranges are positions in it.
 *
 * A byte has a state, which says whether a replay would have it by now. A stored byte is also in
 * the memory's shadow, as the probe last saw it, so that a later change can be told. Where host and
 * device share the memory, a byte is exposed from when a run gets it with no look to follow until
 * the probe sees it again: a change in that time may be the host's or the device's. */
#pragma once

#include "probe/xrt/objects.h"

enum content_state {
    CONTENT_NEW = 0,     /* never stored */
    CONTENT_STORED,      /* and in the shadow */
    CONTENT_OWED,        /* synced while a run had them, and still to be taken */
    CONTENT_EARLIER,     /* from before the recording began */
    CONTENT_OUT_OF_DATE, /* they may have changed in a way that the shadow no longer shows */
};

/* Of a part of a memory's `states`. */
static inline enum content_state state_in(struct span part)
{
    return part.value ? *(const uint8_t *)part.value : CONTENT_NEW;
}

void ledger_set(struct memory *memory, struct range range, enum content_state state);
/* Of the bytes that are stored. */
void ledger_mark_out_of_date(struct memory *memory, struct range range, bool holds_results);

/* Goes through the bytes that are stored and that no run is bound to, a block's piece at a time. */
struct pieces {
    const struct memory *memory;
    struct range rest;
    bool is_of_device; /* then the host's copy may be out of date; set the fields up to here */
    struct range free, stored, piece;
    bool is_exposed;
};

bool pieces_next(struct pieces *pieces);

/* A run is to have these bytes, and no look will follow. */
void ledger_expose(struct memory *memory, struct range range);
/* The probe has seen them since, and whatever a run changed is in the shadow. */
void ledger_settle(struct memory *memory, struct range range);

/* These take the host's bytes into the shadow, so the caller keeps them mapped. A piece lies within
 * one block. Digests are optional, and there is one for each whole block. */

/* A replay will have these bytes as the host has them. */
void ledger_keep_input(struct memory *memory, struct range range, const uint64_t *digests);
/* The host's bytes have become the device's, as they will in a replay. */
void ledger_keep_results(struct memory *memory, struct range range, enum results results,
                         const uint64_t *digests);
/* The same for a piece that is known to have changed. */
void ledger_keep_piece_of_results(struct memory *memory, struct range piece, enum results results,
                                  const uint64_t *digest);
/* With no word on who wrote the piece. */
void ledger_update_shadow(struct memory *memory, struct range piece, const uint64_t *digest);
