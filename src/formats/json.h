/* One JSON document at a time, streamed. `key` is NULL in an array and at the top. */
#pragma once

#include "base/app/messages.h"

#include <stdint.h>
#include <stdio.h>

/* The next document goes there, with no spaces. Otherwise it is laid out on standard output. */
void json_send_to(FILE *stream);

void json_begin_object(const char *key);
void json_end_object(void);
void json_begin_array(const char *key);
void json_end_array(void);

/* NULL is null. Bytes that are not UTF-8 are written as the text \xNN. */
void json_text(const char *key, const char *text);
/* `digits` are a number as JSON writes one. */
void json_number(const char *key, const char *digits);
void json_count(const char *key, uint64_t count);
void json_integer(const char *key, int64_t integer);
/* Null unless `is_known`. */
void json_count_if(const char *key, bool is_known, uint64_t count);
/* With six decimals, as in a table. */
void json_real_if(const char *key, bool is_known, double real);
void json_flag(const char *key, bool flag);
void json_counts(const char *key, const uint64_t counts[], size_t count);
/* An array of texts. */
void json_messages(const char *key, const struct messages *messages);
