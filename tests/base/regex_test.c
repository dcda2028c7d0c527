/* glibc's regexec is the second opinion. */
#include "base/text/regex.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static void random_expressions_match_as_in_glibc(void **state)
{
    (void)state;
    static const char *const parts[] = {
        "a",    "b",    "/",   ".",    "\\.", "*",     "+",     "?",           "(",    ")",   "|",
        "[ab]", "[^a]", "{2}", "{,2}", "\\w", "{1,3}", "[.-9]", "[[:digit:]]", "{2,}", "[]a]"};
    size_t valid = 0, matching = 0;
    srandom(1);
    for (int round = 0; round < 5000; round++) {
        char regex[256], text[150] = "", *end = stpcpy(regex, random() % 3 ? "" : "^");
        for (long count = random() % 9; count > 0; count--)
            end = stpcpy(end, parts[(size_t)random() % (sizeof parts / sizeof *parts)]);
        stpcpy(end, random() % 3 ? "" : "$");
        if (!regex_is_valid(regex))
            continue;
        regex_t glibcs;
        assert_int_equal(regcomp(&glibcs, regex, REG_EXTENDED | REG_NOSUB), 0);
        for (int i = 0; i < 10; i++, valid++) {
            size_t length = (size_t)random() % (i ? 7 : sizeof text);
            for (text[length] = 0; length-- > 0;)
                text[length] = "aab/.7"[random() % 6];
            bool matches = regexec(&glibcs, text, 0, NULL, 0) == 0;
            if (regex_matches(regex, text) != matches)
                fail_msg("%s on %s", regex, text);
            matching += matches;
        }
        regfree(&glibcs);
    }
    assert_true(valid > 10000 && matching > valid / 5 && matching < valid * 4 / 5);
}

static void what_cannot_be_read_is_refused(void **state)
{
    (void)state;
    static const char *const wrong[] = {"(",      "a\\",       "[a",      "*a",
                                        "a{2",    "a{3,2}",    "(a)\\1",  "\\bword",
                                        "a{999}", "((((a))))", "[[:no:]]"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(regex_is_valid(wrong[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_expressions_match_as_in_glibc),
                                       cmocka_unit_test(what_cannot_be_read_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
