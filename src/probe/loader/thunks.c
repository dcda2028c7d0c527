#include "probe/loader/thunks.h"

#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l

thunk_handler *thunks_handler;

/* The number goes this way round so that a thunk is only a store and a jump. */
static __thread size_t entered;

__attribute__((noinline)) static long dispatch(PARAMETERS)
{
    return thunks_handler(entered, (const word[THUNK_WORDS]){ARGUMENTS});
}

// clang-format off
#define EACH_OF_16(use, n) use(n##0) use(n##1) use(n##2) use(n##3) use(n##4) use(n##5) use(n##6) use(n##7) \
                           use(n##8) use(n##9) use(n##a) use(n##b) use(n##c) use(n##d) use(n##e) use(n##f)
#define EACH_OF_64(use, n, p, q, r, s) EACH_OF_16(use, n##p) EACH_OF_16(use, n##q) EACH_OF_16(use, n##r) EACH_OF_16(use, n##s)
#define EACH_OF_256(use, n) EACH_OF_64(use, n, 0, 1, 2, 3) EACH_OF_64(use, n, 4, 5, 6, 7) \
                            EACH_OF_64(use, n, 8, 9, a, b) EACH_OF_64(use, n, c, d, e, f)
#define EACH_NUMBER(use) EACH_OF_256(use, 0x0) EACH_OF_256(use, 0x1) EACH_OF_256(use, 0x2) \
                         EACH_OF_256(use, 0x3) EACH_OF_256(use, 0x4) EACH_OF_256(use, 0x5)

#define DEFINE_THUNK(n) static long thunk_##n(PARAMETERS) { entered = (n); return dispatch(ARGUMENTS); }
#define GIVE_THUNK(n) case (n): return (void (*)(void))thunk_##n;
// clang-format on

EACH_NUMBER(DEFINE_THUNK)

void (*thunk_with_number(size_t number))(void)
{
    switch (number) {
        EACH_NUMBER(GIVE_THUNK)
    default:
        return NULL;
    }
}
