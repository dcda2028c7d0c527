#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/random.h"
#include "storage/record/tally.h"

#include <cmocka.h>

enum {
    OPS = 300,
    PARTS = 5,
};

static void add_packed(struct tally *sum, const struct op ops[], size_t count)
{
    static struct tally part;
    static uint8_t packed[TALLY_PACKED_BOUND];
    tally_clear(&part);
    tally_fold(&part, ops, count);
    size_t size = (size_t)(tally_pack(&part, false, packed) - packed);
    assert_true(tally_add(sum, cursor_over(packed, size), 0, true));
}

/* The operations come one after another, and no two take equally long. */
static void make_ops(struct op ops[OPS], uint64_t seed)
{
    static const uint8_t kinds[] = {OP_READ, OP_WRITE, OP_OPEN, OP_CLOSE, OP_RENAME_TO};
    for (uint64_t i = 0, time = 1000; i < OPS; time = ops[i++].end + 5)
        ops[i] = (struct op){time, time + random_next(&seed) % 1000 * OPS + i,
                             1 + random_next(&seed) % 9999, random_next(&seed) % 3 * 100,
                             .kind = kinds[random_next(&seed) % sizeof kinds]};
}

static void assert_kind(const struct tally *sum, const struct op ops[OPS], enum op_kind kind)
{
    const struct op *first = NULL, *last = NULL, *longest = NULL;
    for (const struct op *op = ops; op < ops + OPS; op++) {
        if (op->kind != kind)
            continue;
        first = first ?: op;
        last = op;
        longest = !longest || op->end - op->start > longest->end - longest->start ? op : longest;
    }
    if (!first) {
        fail();
    } else if (kind == OP_RENAME_TO) {
        assert_int_equal(sum->fields[TALLY_RENAMED_FROM], first->offset);
    } else {
        assert_int_equal(sum->fields[TALLY_FIRST_START + kind], first->start);
        assert_int_equal(sum->fields[TALLY_LAST_END + kind], last->end);
    }
    if (first && kind <= OP_WRITE) {
        assert_int_equal(sum->fields[TALLY_MAX_TIME + kind], longest->end - longest->start);
        assert_int_equal(sum->fields[TALLY_MAX_TIME_SIZE + kind], longest->length);
    }
}

static void parts_add_up_to_the_firsts_lasts_and_longests_of_the_whole(void **unused)
{
    (void)unused;
    static struct tally sum;
    struct op ops[OPS];
    for (uint64_t seed = 1; seed <= 50; seed++) {
        make_ops(ops, seed);
        tally_clear(&sum);
        for (size_t part = 0; part < PARTS; part++)
            add_packed(&sum, ops + part * (OPS / PARTS), OPS / PARTS);
        for (enum op_kind kind = OP_READ; kind <= OP_CLOSE; kind++)
            assert_kind(&sum, ops, kind);
        assert_kind(&sum, ops, OP_RENAME_TO);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_add_up_to_the_firsts_lasts_and_longests_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
