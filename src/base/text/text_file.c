#include "base/text/text_file.h"

#include "base/limits.h"
#include "base/os/whole_file.h"
#include "base/range.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* These are libc's. In a prefix such as conda's, <iconv.h> leads to another library. */
void *iconv_open(const char *to, const char *from);
size_t iconv(void *converter, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(void *converter);

#define UTF8_MARK "\ufeff"

const char *text_after_mark(const char *text)
{
    return text + (strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0 ? strlen(UTF8_MARK) : 0);
}

/* iconv takes the byte order from the mark. */
static FILE *decode_utf16(FILE *stream, struct error *error)
{
    struct bytes wide = {0}, text = {0};
    void *converter = iconv_open("UTF-8", "UTF-16");
    bool ok = read_and_close(stream, LARGEST_UTF16, &wide, error);
    size_t in_left = wide.size, out_left = 2 * wide.size;
    char *in = (char *)wide.data, *out = (char *)bytes_extend(&text, out_left);
    ok = ok && ((out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1) ||
                fail(error, "it starts like UTF-16 but is not; save it as UTF-8"));
    FILE *decoded = ok ? fmemopen(NULL, text.size + 1, "w+") : NULL;
    if (decoded) {
        fwrite(text.data, 1, text.size - out_left, decoded);
        rewind(decoded);
    } else if (ok) {
        error_set(error, "out of memory");
    }
    iconv_close(converter);
    bytes_free(&wide);
    bytes_free(&text);
    return decoded;
}

FILE *text_open(const char *path, struct error *error)
{
    FILE *stream = strcmp(path, "-") == 0 ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!stream) {
        error_set(error, "%s", errno_text(errno));
        return NULL;
    }
    char start[sizeof UTF8_MARK] = "";
    size_t size = fread(start, 1, strlen(UTF8_MARK), stream);
    while (start + size > text_after_mark(start))
        ungetc((unsigned char)start[--size], stream);
    bool is_utf16 = memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0;
    return is_utf16 ? decode_utf16(stream, error) : stream;
}

bool text_read(const char *path, size_t limit, struct bytes *text, struct error *error)
{
    FILE *stream = text_open(path, error);
    if (!stream || !read_and_close(stream, limit, text, error))
        return false;
    char *start = (char *)text->data, *end = start;
    if (strlen(start) < text->size)
        return fail(error, "it is not text");
    for (const char *at = start; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = (char)(*at == '\r' ? '\n' : *at);
    *end = 0;
    text->size = (size_t)(end - start);
    return true;
}

bool fail_with_lookalikes(struct error *error, const char *text)
{
    static const char *const lookalikes[][2] = {
        {"\u00a0", "no-break space"}, {"\u201c", "curly quote"}, {"\u201d", "curly quote"}};
    bool is_in_string = false;
    for (const char *at = text; *at; at++) {
        is_in_string ^= *at == '"';
        if (!is_in_string && (*at == '#' || strncmp(at, "//", 2) == 0))
            at = strchrnul(at, '\n') - 1;
        for (size_t i = 0; !is_in_string && i < COUNT_OF(lookalikes); i++) {
            if (strncmp(at, lookalikes[i][0], strlen(lookalikes[i][0])) != 0)
                continue;
            const char *line = memrchr(text, '\n', (size_t)(at - text));
            line = line ? line + 1 : text;
            struct error cause = *error;
            return fail(error, "%.800s; there is a %s in `%.*s`: type a plain one", cause.text,
                        lookalikes[i][1], (int)min_u64(strcspn(line, "\n"), 80), line);
        }
    }
    return false;
}
