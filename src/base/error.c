#include "base/error.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// NOLINTNEXTLINE(readability-redundant-declaration)
const char *strerrordesc_np(int number) __attribute__((weak));

/* A glibc before 2.32 looks for no translation in the C locale, which is static. */
const char *errno_text(int number)
{
    return strerrordesc_np ? strerrordesc_np(number) ?: "Unknown error"
                           : strerror_l(number, newlocale(LC_ALL_MASK, "C", NULL));
}

static void compose(struct error *error, const char *format, va_list arguments, const char *cause)
{
    vsnprintf(error->text, sizeof error->text, format, arguments);
    size_t used = strlen(error->text);
    if (cause)
        snprintf(error->text + used, sizeof error->text - used, ": %s", cause);
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, NULL);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    const char *cause = errno_text(errno);
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, cause);
    va_end(arguments);
}

void error_add_context(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, cause.text);
    va_end(arguments);
}
