#include "base/digits.h"

#include <stdio.h>
#include <string.h>

static const uint64_t powers[] = {1,
                                  10,
                                  100,
                                  1000,
                                  10000,
                                  100000,
                                  1000000,
                                  10000000,
                                  100000000,
                                  1000000000,
                                  10000000000,
                                  100000000000,
                                  1000000000000,
                                  10000000000000,
                                  100000000000000,
                                  1000000000000000,
                                  10000000000000000,
                                  100000000000000000,
                                  1000000000000000000,
                                  10000000000000000000U};

static inline char *put_digits(char *out, uint64_t value, unsigned count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    unsigned left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(out + left - 2, pairs + value % 100 * 2, 2);
    if (left)
        *out = (char)('0' + value);
    return out + count;
}

char *put_count(char *out, uint64_t count)
{
    unsigned guess = (64 - __builtin_clzll(count | 1)) * 1233 >> 12; /* log10(2) is 1233 / 4096 */
    return put_digits(out, count, guess + ((count | 1) >= powers[guess]));
}

char *put_integer(char *out, int64_t integer)
{
    if (integer < 0)
        *out++ = '-';
    return put_count(out, integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer);
}

/* The fraction is scaled in 128 bits, so it is exact, and a tie goes to the even neighbour. */
char *put_real(char *out, double real, unsigned decimals)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    int shift = 1075 - (int)(bits >> 52 & 0x7ff);
    if (shift <= 0 || decimals == 0)
        return out + snprintf(out, NUMBER_MAX_SIZE, "%.*f", (int)decimals, real);
    uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
    uint64_t whole = shift < 64 ? mantissa >> shift : 0, fraction = 0;
    if (shift < 100) {
        unsigned __int128 scaled =
            (unsigned __int128)(mantissa - (whole << (shift & 63))) * powers[decimals];
        unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
        fraction = (uint64_t)((scaled + half - 1 + (scaled >> shift & 1)) >> shift);
    }
    if (fraction == powers[decimals]) {
        whole++;
        fraction = 0;
    }
    if (bits >> 63)
        *out++ = '-';
    out = put_count(out, whole);
    *out++ = '.';
    return put_digits(out, fraction, decimals);
}

char *align_right(char *start, const char *end, unsigned width)
{
    size_t length = (size_t)(end - start);
    if (length >= width)
        return start + length;
    memmove(start + width - length, start, length);
    memset(start, ' ', width - length);
    return start + width;
}
