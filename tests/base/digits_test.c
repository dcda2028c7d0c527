#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/text/digits.h"

#include <cmocka.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void expect_real(double real, unsigned decimals)
{
    char ours[NUMBER_MAX_SIZE], theirs[NUMBER_MAX_SIZE];
    *put_real(ours, real, decimals) = 0;
    snprintf(theirs, sizeof theirs, "%.*f", (int)decimals, real);
    assert_string_equal(ours, theirs);
}

static void numbers_are_written_as_printf_writes_them(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t bits = next_random(&state);
        int64_t integer = (int64_t)bits >> i % 64;
        char ours[32], theirs[32];
        *put_integer(ours, integer) = 0;
        snprintf(theirs, sizeof theirs, "%" PRId64, integer);
        assert_string_equal(ours, theirs);
        double any;
        memcpy(&any, &bits, sizeof any);
        expect_real(any, i % 10);
        expect_real((double)integer / 1e9, i % 10);
        expect_real((double)(integer % 100000) / 1024, i % 10); /* with ties */
    }
    expect_real(-0.0, 6);
    expect_real(0.9999995, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_are_written_as_printf_writes_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
