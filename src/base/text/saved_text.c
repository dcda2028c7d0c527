#include "base/text/saved_text.h"

#include <iconv.h>
#include <string.h>

/* No replacement is longer than what it replaces, so the text can change in place. */
static const struct replacement {
    const char *from, *to;
} replacements[] = {
    {"\r\n", "\n"},   {"\r", "\n"},     {"\ufeff", ""}, {"\u00a0", " "},
    {"\u201c", "\""}, {"\u201d", "\""}, {"\x1a", ""},   {0},
};

static bool starts_with(const struct bytes *text, size_t offset, const char *prefix)
{
    size_t size = strlen(prefix);
    return text->size - offset >= size && memcmp(text->data + offset, prefix, size) == 0;
}

static bool convert_from_utf16(struct bytes *text, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return fail_errno(error, "cannot convert from UTF-16");
    struct bytes converted = {0};
    size_t in_left = text->size, out_left = 2 * text->size;
    char *in = (char *)text->data, *out = (char *)bytes_extend(&converted, out_left);
    bool ok = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    bytes_free(text);
    *text = converted;
    if (!ok)
        return fail(error, "it starts like UTF-16 but is not; save it as UTF-8");
    text->size -= out_left;
    return true;
}

static void replace_all(struct bytes *text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->size;) {
        const struct replacement *row = replacements;
        while (row->from && !starts_with(text, at, row->from))
            row++;
        if (!row->from) {
            text->data[kept++] = text->data[at++];
            continue;
        }
        for (const char *letter = row->to; *letter; letter++)
            text->data[kept++] = (uint8_t)*letter;
        at += strlen(row->from);
    }
    text->size = kept;
}

bool saved_text_clean(struct bytes *text, struct error *error)
{
    bool is_utf16 = starts_with(text, 0, "\xff\xfe") || starts_with(text, 0, "\xfe\xff");
    if (is_utf16 && !convert_from_utf16(text, error))
        return false;
    if (text->size && memchr(text->data, 0, text->size))
        return fail(error, "it is not text");
    replace_all(text);
    bytes_format(text, "%s", "");
    return !text->failed || fail(error, "out of memory");
}
