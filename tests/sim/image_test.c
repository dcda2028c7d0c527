/* A kernel's image comes out of a recording, so the device must survive any bytes in it. */
#include "base/app/alloc.h"
#include "sim/kernel/evaluate.h"
#include "sim/kernel/image.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#undef fail
#include <cmocka.h>

enum {
    LENGTH = 40,
};

/* Stores a running sum of the non-zero inputs, and passes each input on. */
static const struct node_row {
    const char *operation;
    int operands[MAX_OPERANDS];
} rows[] = {
    {"input", {-1}}, {"branch", {0, 0}}, {"carry", {3, -1}},    {"add", {1, 2}},
    {"index", {-1}}, {"branch", {0, 4}}, {"store", {5, 3, -1}}, {"merge", {0, 1, 8}},
    {"const", {-1}}, {"output", {7}},
};

static struct bytes sample_image(void)
{
    struct kernel kernel;
    struct error error;
    assert_true(kernel_create(&kernel, COUNT_OF(rows), &error));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct node *node = &kernel.nodes[i];
        *node = (struct node){.name = "n", .array = "sums", .datatype = datatype_find("int")};
        node->operation = operation_find(rows[i].operation);
        for (size_t k = 0; node->operation->operands[k] && rows[i].operands[k] >= 0; k++)
            node->operands[k] = (struct source){true, .node = (uint16_t)rows[i].operands[k]};
    }
    struct bytes image = {0};
    image_encode(&kernel, &image);
    kernel_free(&kernel);
    return image;
}

/* Each buffer is an allocation of its own, so that the sanitizer sees any access past one. */
static bool run_image(const uint8_t *image, size_t size, uint32_t *last_sum)
{
    struct kernel kernel;
    struct error error;
    struct invocation invocation = {.count = LENGTH};
    bool ok = image_decode(image, size, &kernel, &error);
    for (unsigned i = 0; ok && i < kernel.argument_count; i++) {
        uint32_t *values = xcalloc(LENGTH, sizeof *values);
        for (uint32_t k = 0; k < LENGTH; k++)
            values[k] = k;
        invocation.bindings[i] = (struct binding){.data = (uint8_t *)values, .length = LENGTH};
    }
    ok = ok && evaluate(&kernel, &invocation, &error);
    if (ok && invocation.bindings[1].data)
        memcpy(last_sum, invocation.bindings[1].data + (LENGTH - 1) * sizeof *last_sum,
               sizeof *last_sum);
    for (unsigned i = 0; i < MAX_KERNEL_ARGUMENTS; i++)
        free(invocation.bindings[i].data);
    kernel_free(&kernel);
    return ok;
}

static void a_whole_image_runs_and_a_cut_one_is_refused(void **state)
{
    (void)state;
    struct bytes image = sample_image();
    uint32_t sum = 0;
    assert_true(run_image(image.data, image.size, &sum));
    assert_int_equal(sum, LENGTH * (LENGTH - 1) / 2);
    for (size_t size = 0; size < image.size; size++)
        assert_false(run_image(image.data, size, &sum));
    bytes_free(&image);
}

static void a_damaged_image_is_refused_or_runs_within_its_buffers(void **state)
{
    (void)state;
    struct bytes image = sample_image();
    unsigned outcomes[2] = {0};
    for (size_t at = 0; at < image.size; at++) {
        uint8_t original = image.data[at];
        for (unsigned value = 0; value < 256; value += value < 12 ? 1 : 27) {
            uint32_t sum;
            image.data[at] = (uint8_t)value;
            outcomes[run_image(image.data, image.size, &sum)]++;
        }
        image.data[at] = original;
    }
    assert_true(outcomes[false] > 1000 && outcomes[true] > 1000);
    bytes_free(&image);
}

/* Recordings hold such images. This one is y = carry(x), with 7 first. */
static void an_image_of_version_1_runs(void **state)
{
    (void)state;
    static const uint8_t image[] = "weft kernel\0\1\1k\3\0"
                                   "\1x\5input\3int\0\0\0\0\0"
                                   "\1p\5carry\3int\0\7\0\0\0\1\0\0\0"
                                   "\1y\6output\3int\0\0\0\0\0\1\0\1\0";
    uint32_t last = 0;
    assert_true(run_image(image, sizeof image - 1, &last));
    assert_int_equal(last, LENGTH - 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_image_runs_and_a_cut_one_is_refused),
        cmocka_unit_test(a_damaged_image_is_refused_or_runs_within_its_buffers),
        cmocka_unit_test(an_image_of_version_1_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
