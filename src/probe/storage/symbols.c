#include "probe/storage/symbols.h"

enum {
    MOST_SYMBOLS = 4096,
    KIND_SHIFT = 56, /* above any address */
};

/* A kind and the address of a text. One store claims the first free word, so those in use have no
 * holes between them. */
static _Atomic uint64_t symbols[MOST_SYMBOLS];

uint16_t symbol_number(enum name_kind kind, const char *text)
{
    uint64_t wanted = (uint64_t)kind << KIND_SHIFT | (uintptr_t)text;
    for (size_t number = 1; number < MOST_SYMBOLS; number++) {
        uint64_t held = symbols[number];
        if ((!held && atomic_compare_exchange_strong(&symbols[number], &held, wanted)) ||
            held == wanted)
            return (uint16_t)number;
    }
    return 0;
}

struct symbol symbol_with_number(uint16_t number)
{
    uint64_t held = number < MOST_SYMBOLS ? symbols[number] : 0;
    return (struct symbol){(const char *)(uintptr_t)(held & ((1ULL << KIND_SHIFT) - 1)),
                           (enum name_kind)(held >> KIND_SHIFT)};
}
