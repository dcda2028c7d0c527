#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/app/quantiles.h"
#include "base/app/top_k.h"
#include "base/random.h"

#include <cmocka.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void percentiles_agree_with_sorting(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (size_t count = 1; count < 1000000; count *= 7) {
        struct quantiles quantiles = {0};
        uint64_t *values = calloc(count, sizeof *values);
        for (size_t i = 0; i < count; i++)
            quantiles_add(&quantiles, values[i] = random_next(&state) >> (8 + i % 40));
        quantiles_finish(&quantiles);
        qsort(values, count, sizeof *values, ascending);
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t exact = values[(count * percent + 99) / 100 - 1];
            uint64_t given = quantiles_at(&quantiles, percent);
            assert_true(given <= exact &&
                        given >= (quantiles.is_rounded ? exact - exact / 500 : exact));
        }
        assert_true(count > 1000 || !quantiles.is_rounded);
        quantiles_free(&quantiles);
        free(values);
    }
}

static void the_leaders_are_the_top_of_the_sorted_scores(void **unused)
{
    (void)unused;
    enum {
        COUNT = 5000,
        LIMIT = 37
    };
    uint64_t state = 2, scores[COUNT];
    struct top_k top_k = {LIMIT, .free_item = free};
    for (size_t i = 0; i < COUNT; i++)
        if (top_k_wants(&top_k, scores[i] = random_next(&state) % 1000))
            top_k_add(&top_k, scores[i], malloc(1));
    top_k_sort(&top_k);
    qsort(scores, COUNT, sizeof *scores, ascending);
    assert_int_equal(top_k.count, LIMIT);
    assert_int_equal(top_k.offered, COUNT);
    for (size_t i = 0; i < LIMIT; i++)
        assert_int_equal(top_k.items[i].score, scores[COUNT - 1 - i]);
    top_k_free(&top_k);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_agree_with_sorting),
        cmocka_unit_test(the_leaders_are_the_top_of_the_sorted_scores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
