#include "base/containers/idmap.h"
#include "base/containers/spans.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    SIZE = 200
};

static void spans_agree_with_an_array(void **state)
{
    (void)state;
    unsigned seed = 1;
    uint8_t array[SIZE] = {0};
    struct spans spans = {.value_size = 1};
    for (int round = 0; round < 5000; round++) {
        uint64_t start = rand_r(&seed) % SIZE;
        struct range range = range_at(start, min_u64(rand_r(&seed) % 30, SIZE - start));
        uint8_t value = rand_r(&seed) % 4;
        assert_true(spans_set(&spans, range, value ? &value : NULL));
        memset(array + range.start, value, range_size(range));

        struct range rest = {rand_r(&seed) % SIZE, SIZE};
        int previous = -1;
        for (struct span piece; spans_next(&spans, &rest, &piece);) {
            uint8_t found = piece.value ? *(const uint8_t *)piece.value : 0;
            assert_int_not_equal(found, previous);
            previous = found;
            for (uint64_t at = piece.range.start; at < piece.range.end; at++)
                assert_int_equal(array[at], found);
        }
    }
    spans_free(&spans);
}

static void idmap_agrees_with_an_array(void **state)
{
    (void)state;
    unsigned seed = 2;
    void *array[SIZE] = {0};
    struct idmap map = {0};
    for (int round = 0; round < 20000; round++) {
        uint64_t index = rand_r(&seed) % SIZE, key = index << 32;
        assert_ptr_equal(idmap_get(&map, key), array[index]);
        if (rand_r(&seed) % 2) {
            array[index] = &array[round % SIZE];
            assert_true(idmap_put(&map, key, array[index]));
        } else {
            assert_ptr_equal(idmap_remove(&map, key), array[index]);
            array[index] = NULL;
        }
    }
    size_t expected = 0, visited = 0, position = 0;
    for (size_t i = 0; i < SIZE; i++)
        expected += array[i] != NULL;
    while (idmap_next(&map, &position))
        visited++;
    assert_int_equal(visited, expected);
    assert_int_equal(map.count, expected);
    idmap_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_agree_with_an_array),
        cmocka_unit_test(idmap_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
