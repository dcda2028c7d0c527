#include "base/app/visible.h"

#include "base/app/alloc.h"

#include <stdint.h>
#include <string.h>

enum {
    ESCAPE_SIZE = 4, /* \xNN */
};

size_t utf8_character_size(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

static char *escape_others(const char *text, size_t (*size_if_kept)(const char *text))
{
    char *copy = xcalloc(strlen(text) + 1, ESCAPE_SIZE), *end = copy;
    while (*text) {
        size_t size = size_if_kept(text);
        end = size ? mempcpy(end, text, size) : end + sprintf(end, "\\x%02x", (uint8_t)*text);
        text += size ? size : 1;
    }
    return copy;
}

char *valid_utf8(const char *text)
{
    return escape_others(text, utf8_character_size);
}

bool is_control_character(const char *text)
{
    const uint8_t *character = (const uint8_t *)text;
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

/* The size of the character that starts `text` if it is safe to show, else 0. */
static size_t showable_size(const char *text)
{
    size_t size = utf8_character_size(text);
    return size && !is_control_character(text) ? size : 0;
}

void print_visible(FILE *stream, const char *text)
{
    while (*text) {
        size_t plain = 0;
        for (size_t size; (size = showable_size(text + plain));)
            plain += size;
        fwrite(text, 1, plain, stream);
        text += plain;
        if (*text)
            fprintf(stream, "\\x%02x", (uint8_t)*text++);
    }
}

char *visible_text(const char *text)
{
    return escape_others(text, showable_size);
}

size_t visible_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        size_t size = showable_size(text);
        width += size ? 1 : ESCAPE_SIZE;
        text += size ? size : 1;
    }
    return width;
}
