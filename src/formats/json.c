#include "formats/json.h"

#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "base/text/digits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static yajl_gen generator;
static size_t depth;
static FILE *destination;

void json_send_to(FILE *stream)
{
    destination = stream;
}

static void print_piece(void *stream, const char *text, size_t size)
{
    fwrite_unlocked(text, 1, size, stream);
}

static void put_string(const char *text)
{
    yajl_gen_string(generator, (const unsigned char *)text, strlen(text));
}

static void put_key(const char *key)
{
    if (key)
        put_string(key);
}

static void descend(const char *key)
{
    if (depth++ == 0) {
        generator = yajl_gen_alloc(NULL);
        require_memory(generator);
        yajl_gen_config(generator, yajl_gen_beautify, !destination);
        yajl_gen_config(generator, yajl_gen_indent_string, "  ");
        yajl_gen_config(generator, yajl_gen_print_callback, print_piece, destination ?: stdout);
    }
    put_key(key);
}

static void ascend(void)
{
    if (--depth > 0)
        return;
    yajl_gen_free(generator);
    destination = NULL;
}

void json_begin_object(const char *key)
{
    descend(key);
    yajl_gen_map_open(generator);
}

void json_end_object(void)
{
    yajl_gen_map_close(generator);
    ascend();
}

void json_begin_array(const char *key)
{
    descend(key);
    yajl_gen_array_open(generator);
}

void json_end_array(void)
{
    yajl_gen_array_close(generator);
    ascend();
}

void json_text(const char *key, const char *text)
{
    put_key(key);
    if (!text) {
        yajl_gen_null(generator);
        return;
    }
    char *valid = valid_utf8(text);
    put_string(valid);
    free(valid);
}

void json_number(const char *key, const char *digits)
{
    put_key(key);
    yajl_gen_number(generator, digits, strlen(digits));
}

void json_count(const char *key, uint64_t count)
{
    char digits[24];
    *put_count(digits, count) = 0;
    json_number(key, digits);
}

void json_integer(const char *key, int64_t integer)
{
    char digits[24];
    *put_integer(digits, integer) = 0;
    json_number(key, digits);
}

void json_counts(const char *key, const uint64_t counts[], size_t count)
{
    json_begin_array(key);
    for (size_t i = 0; i < count; i++)
        json_count(NULL, counts[i]);
    json_end_array();
}

void json_count_if(const char *key, bool is_known, uint64_t count)
{
    if (is_known)
        json_count(key, count);
    else
        json_text(key, NULL);
}

void json_real_if(const char *key, bool is_known, double real)
{
    char digits[NUMBER_MAX_SIZE];
    *put_real(digits, real, 6) = 0;
    if (is_known && isfinite(real))
        json_number(key, digits);
    else
        json_text(key, NULL);
}

void json_flag(const char *key, bool flag)
{
    put_key(key);
    yajl_gen_bool(generator, flag);
}

void json_messages(const char *key, const struct messages *messages)
{
    json_begin_array(key);
    for (size_t i = 0; i < messages_shown(messages); i++)
        json_text(NULL, messages_at(messages, i));
    json_end_array();
}
