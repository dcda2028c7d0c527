/* Some thousand cycles, as a column of bytes for each channel and each element. Events are these
 * states, spelt out. The values here are part of the file format. */
#pragma once

#include "base/range.h"
#include "fabric/trace/event.h"

enum handshake {
    VALID = 1,
    READY = 2,
    TRANSFER = VALID | READY,
    NO_EDGE = 4, /* alone: the channel's own clock did not rise in this cycle */
};

/* The two lowest bits of an element's state. The rest is the lane of a stall; or for a firing,
 * three bits of tokens taken and three of tokens made. */
enum activity {
    IDLE,
    ACTIVE,
    STALLED_IN,
    STALLED_OUT,
};

enum {
    MOST_TOKENS = 7,
};

static inline uint8_t firing_state(unsigned taken, unsigned made)
{
    return (uint8_t)(ACTIVE | taken << 2 | made << 5);
}

static inline uint8_t stall_state(enum activity stall, unsigned lane)
{
    return (uint8_t)(stall | lane << 2);
}

static inline enum activity activity_in(uint8_t state)
{
    return state & 3;
}

struct cycle_block {
    const struct design *design;
    uint64_t first; /* cycle */
    size_t length, capacity;
    uint8_t *columns; /* `capacity` bytes apart: the channels', then the elements' */
};

static inline uint8_t *block_handshakes(const struct cycle_block *block, uint32_t channel)
{
    return block->columns + channel * block->capacity;
}

static inline uint8_t *block_states(const struct cycle_block *block, uint32_t element)
{
    return block_handshakes(block, block->design->count.channels + element);
}

/* False for lack of memory. */
bool block_create(struct cycle_block *block, const struct design *design,
                  struct allocations *allocations);

/* The part of the block that lies in the window, which shares its columns. */
struct cycle_block block_within(const struct cycle_block *block, struct range window);

/* Fills in what the channels tell: all the states of an element that has none of its own, and with
 * `also_own`, the output stalls of the others. */
void block_derive(struct cycle_block *block, bool also_own);

/* The event, if any, that an element's own state stands for. A switch's activity is in its routes.
 */
bool state_event(const struct design *design, uint32_t element, uint8_t state,
                 struct cycle_event *event);
/* The event of a token that crosses a switch to this channel. */
struct cycle_event route_event(const struct design *design, const struct channel *output);

/* Spells out the cycle at `offset`. `events` has room for one for each element and channel. */
size_t block_events(const struct cycle_block *block, size_t offset, struct cycle_event events[]);

void block_encode(const struct cycle_block *block, struct bytes *out);
bool block_decode(struct cycle_block *block, struct cursor *in);
