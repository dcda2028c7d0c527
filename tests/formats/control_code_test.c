#include "formats/aie_elf/control_code.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail
#include <cmocka.h>

static bool runs(unsigned offset, size_t bytes_cut, uint8_t registers[REGISTERS_SIZE])
{
    struct bytes code = {0};
    struct error error;
    control_code_add_write(&code, offset, 0x0807060504030201);
    bool ok = control_code_run(code.data, code.size - bytes_cut, registers, &error);
    bytes_free(&code);
    return ok;
}

static void a_write_may_reach_the_last_register_and_no_further(void **state)
{
    (void)state;
    uint8_t registers[REGISTERS_SIZE] = {0};
    assert_true(runs(REGISTERS_SIZE - 8, 0, registers));
    assert_memory_equal(registers + REGISTERS_SIZE - 9, "\0\1\2\3\4\5\6\7\10", 9);
    assert_false(runs(REGISTERS_SIZE - 7, 0, registers));
    assert_false(runs(UINT32_MAX, 0, registers));
}

static void cut_code_is_refused(void **state)
{
    (void)state;
    uint8_t registers[REGISTERS_SIZE];
    for (size_t cut = 1; cut <= 40; cut++)
        assert_false(runs(0, cut, registers));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_may_reach_the_last_register_and_no_further),
        cmocka_unit_test(cut_code_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
