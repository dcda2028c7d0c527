/* The few macros that all of weft uses. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

#define EXPORT __attribute__((visibility("default")))
