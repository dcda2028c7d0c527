/* What weft does itself because an older glibc cannot. */
#include "base/os/folder.h"
#include "base/os/rawio.h"
#include "base/os/threads.h"
#include "base/text/errno_name.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <dlfcn.h>

static void *notice_other_thread(void *is_single)
{
    *(bool *)is_single = is_single_threaded();
    return NULL;
}

static void a_second_thread_is_noticed_by_both(void **state)
{
    (void)state;
    pthread_t thread;
    bool is_single = true;
    assert_true(is_single_threaded());
    assert_int_equal(pthread_create(&thread, NULL, notice_other_thread, &is_single), 0);
    assert_false(is_single_threaded());
    pthread_join(thread, NULL);
    assert_false(is_single);
}

static void errors_have_glibcs_names(void **state)
{
    (void)state;
    const char *(*glibcs)(int) = (const char *(*)(int))dlsym(RTLD_DEFAULT, "strerrorname_np");
    for (int number = 1; glibcs && number <= EHWPOISON; number++)
        assert_string_equal(errno_name(number) ?: "", glibcs(number) ?: "");
    assert_string_equal(errno_name(EDQUOT), "EDQUOT");
    assert_null(errno_name(1000));
}

static bool is_in_old_kernel(long number, const uintptr_t arguments[6])
{
    return (void)arguments, number != SYS_close_range;
}

static void descriptors_are_closed_on_an_old_kernel(void **state)
{
    (void)state;
    for (int fd = 100; fd < 900; fd++)
        assert_int_equal(dup2(STDERR_FILENO, fd), fd);
    kernel_filter = is_in_old_kernel;
    close_from(101);
    kernel_filter = NULL;
    for (int fd = 100; fd < 900; fd++)
        assert_int_equal(close(fd), fd == 100 ? 0 : -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_thread_is_noticed_by_both),
        cmocka_unit_test(errors_have_glibcs_names),
        cmocka_unit_test(descriptors_are_closed_on_an_old_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
