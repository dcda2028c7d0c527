#include "base/text/digits.h"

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

static inline unsigned digits_in(uint64_t count)
{
    unsigned guess = (64 - __builtin_clzll(count | 1)) * 1233 >> 12; /* log10(2) is 1233 / 4096 */
    return guess + ((count | 1) >= powers[guess]);
}

char *put_count(char *out, uint64_t count)
{
    return put_digits(out, count, digits_in(count));
}

/* With a width of 0, there is no field. */
static inline char *pad(char *out, unsigned length, unsigned width)
{
    if (width == 0)
        return out;
    memset(out, ' ', 32);
    return out + (length < width ? width - length : 1);
}

char *put_integer_in_field(char *out, int64_t integer, unsigned width)
{
    uint64_t size = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    out = pad(out, digits_in(size) + (integer < 0), width);
    if (integer < 0)
        *out++ = '-';
    return put_digits(out, size, digits_in(size));
}

char *put_integer(char *out, int64_t integer)
{
    return put_integer_in_field(out, integer, 0);
}

/* The fraction is scaled in 128 bits, so it is exact, and a tie goes to the even neighbour. */
char *put_real_in_field(char *out, double real, unsigned decimals, unsigned width)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    int shift = 1075 - (int)(bits >> 52 & 0x7ff);
    if (shift <= 0 || decimals == 0)
        return out + snprintf(out, NUMBER_MAX_SIZE, "%s%*.*f", width ? " " : "",
                              width ? (int)width - 1 : 0, (int)decimals, real);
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
    out = pad(out, (unsigned)(bits >> 63) + digits_in(whole) + 1 + decimals, width);
    if (bits >> 63)
        *out++ = '-';
    out = put_digits(out, whole, digits_in(whole));
    *out++ = '.';
    return put_digits(out, fraction, decimals);
}

char *put_real(char *out, double real, unsigned decimals)
{
    return put_real_in_field(out, real, decimals, 0);
}
