/* Numbers to and from text. */
#pragma once

#include "base/range.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Returned by value, so that `printf("%s", size_text(n).text)` needs no buffer. */
struct short_text {
    char text[64];
};

struct short_text size_text(uint64_t bytes);           /* "4.00 KiB" */
struct short_text duration_text(uint64_t nanoseconds); /* "12.3 ms" */
/* "2026-12-25 14:54:46 UTC", from nanoseconds since 1970; "unknown" for 0. */
struct short_text date_text(uint64_t date);
/* "1 frame", "2 frames"; a noun that ends in s takes "es". */
struct short_text count_text(uint64_t count, const char *noun);

/* "3 to 7", "3" or "from 3 on" */
struct short_text window_text(struct range window);

/* In decimal. As text, an id keeps all its digits in spreadsheets and JavaScript. */
struct short_text id_text(uint64_t id);

/* A whole decimal number with nothing around it. */
bool parse_count(const char *text, uint64_t *value);

/* "A-B", "A-", "-B" or "A", with both ends included. An open one ends at UINT64_MAX. */
bool parse_window(const char *text, struct range *window);

/* "1500", "1.5M", "2 GiB": K, M, G and T are powers of 1024, in any letter case. */
bool parse_size(const char *text, uint64_t *bytes);
/* "1.5", "300ms", "2 min": seconds, unless the unit is ns, us, ms, s, min or h. */
bool parse_duration(const char *text, uint64_t *nanoseconds);
/* "1", "yes", "true" or "on"; "0", "no", "false", "off" or nothing. */
bool parse_flag(const char *text, bool *flag);
