#include "storage/record/record_id.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* The object and its id are from a log that Darshan wrote on Aurora. */
static void an_objects_id_is_darshans(void **state)
{
    (void)state;
    uint64_t key[] = {0, 0, 0, 0, 6371, 947445769040480705};
    memcpy(key, (const uint8_t[]){0xd0, 0xe9, 0x3d, 0x4c, 0xfc, 0x99, 0x46, 0x57, 0x96, 0xa8, 0xfb,
                                  0x9f, 0xa4, 0xf4, 0x30, 0x73, 0x15, 0xa2, 0x48, 0x25, 0xf9, 0x21,
                                  0x47, 0xb9, 0xa0, 0x97, 0x59, 0x4e, 0x1c, 0xa4, 0xe8, 0x6e},
           32);
    assert_int_equal(record_id_of(key, sizeof key), 1033117239470149052);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_objects_id_is_darshans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
