#include "probe/xrt/buffers/ledger.h"

#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"

/* Gives the range a value, or clears it with 0. Returns whether all the memory has that value. */
static bool set_spans(const struct memory *memory, struct spans *spans, struct range range,
                      uint8_t value)
{
    xrt_require(spans_set(spans, range, value ? &value : NULL));
    struct range rest = {0, memory->size};
    struct span first;
    return spans_next(spans, &rest, &first) && state_in(first) == value && range_is_empty(rest);
}

void ledger_set(struct memory *memory, struct range range, enum content_state state)
{
    if (state != CONTENT_STORED || !memory->is_all_stored)
        memory->is_all_stored =
            set_spans(memory, &memory->states, range, state) && state == CONTENT_STORED;
    memory->owed_count += state != CONTENT_STORED;
}

void ledger_expose(struct memory *memory, struct range range)
{
    if (is_shared(memory) && !memory->is_all_exposed)
        memory->is_all_exposed = set_spans(memory, &memory->exposed, range, true);
}

void ledger_settle(struct memory *memory, struct range range)
{
    if (!memory->exposed.root || range_is_empty(range))
        return;
    set_spans(memory, &memory->exposed, range, false);
    memory->is_all_exposed = false;
}

bool pieces_next(struct pieces *pieces)
{
    const struct memory *memory = pieces->memory;
    struct span part;
    if (memory->is_all_stored && !memory->busy_views &&
        (!memory->exposed.root || memory->is_all_exposed) && range_is_empty(pieces->free) &&
        range_is_empty(pieces->stored)) {
        pieces->is_exposed = memory->is_all_exposed;
        return next_block_piece(&pieces->rest, &pieces->piece);
    }
    while (!next_block_piece(&pieces->stored, &pieces->piece)) {
        bool is_busy = false;
        if (spans_next(&memory->states, &pieces->free, &part))
            pieces->stored = state_in(part) == CONTENT_STORED ||
                                     (pieces->is_of_device && state_in(part) == CONTENT_OUT_OF_DATE)
                                 ? part.range
                                 : (struct range){0};
        else if (!memory_next_piece(memory, &pieces->rest, &pieces->free, &is_busy))
            return false;
        if (is_busy)
            pieces->free = (struct range){0};
    }
    pieces->is_exposed = false;
    if (memory->exposed.root && spans_next(&memory->exposed, &pieces->piece, &part)) {
        pieces->is_exposed = part.value;
        pieces->piece = part.range;
        pieces->stored.start = part.range.end;
    }
    return true;
}

void ledger_mark_out_of_date(struct memory *memory, struct range rest, bool holds_results)
{
    for (struct span part; spans_next(&memory->states, &rest, &part);) {
        if (state_in(part) != CONTENT_STORED)
            continue;
        ledger_set(memory, part.range, CONTENT_OUT_OF_DATE);
        if (holds_results)
            ledger_expose(memory, part.range);
    }
}

void ledger_update_shadow(struct memory *memory, struct range piece, const uint64_t *digest)
{
    memory->host_changes++;
    if (shadow_update(&memory->shadow, memory->host, piece, digest))
        return;
    struct range block = shadow_extent(&memory->shadow, piece);
    bool holds_results = shadow_block_of(&memory->shadow, piece)->results;
    ledger_mark_out_of_date(memory, (struct range){block.start, piece.start}, holds_results);
    ledger_mark_out_of_date(memory, (struct range){piece.end, block.end}, holds_results);
}

void ledger_keep_piece_of_results(struct memory *memory, struct range piece, enum results results,
                                  const uint64_t *digest)
{
    shadow_block_of(&memory->shadow, piece)->results = results;
    ledger_update_shadow(memory, piece, digest);
}

void ledger_keep_input(struct memory *memory, struct range range, const uint64_t *digests)
{
    for (struct range rest = range, piece; memory->host && next_block_piece(&rest, &piece);) {
        if (range_size(piece) == range_size(shadow_extent(&memory->shadow, piece)))
            shadow_block_of(&memory->shadow, piece)->results = RESULTS_NONE;
        ledger_update_shadow(memory, piece,
                             digests && range_size(piece) == BLOCK_SIZE ? digests++ : NULL);
    }
    ledger_set(memory, range, CONTENT_STORED);
    ledger_settle(memory, range);
}

void ledger_keep_results(struct memory *memory, struct range range, enum results results,
                         const uint64_t *digests)
{
    for (struct range rest = range, piece; next_block_piece(&rest, &piece);) {
        const struct shadow_block *block = shadow_block_of(&memory->shadow, piece);
        const uint64_t *digest = digests && range_size(piece) == BLOCK_SIZE ? digests++ : NULL;
        bool is_new = digest && !block->copy ? *digest != block->digest
                                             : !shadow_equals(&memory->shadow, memory->host, piece);
        if (is_new || (block->results && !block->copy))
            ledger_keep_piece_of_results(memory, piece, results, digest);
        else if (block->results)
            shadow_block_of(&memory->shadow, piece)->results = results;
        memory->is_written |= is_new;
    }
    ledger_settle(memory, range);
}
