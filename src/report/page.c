#include "report/page.h"

#include "base/app/alloc.h"
#include "formats/json.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#define DATA_MARK "<!--DATA-->"

#ifdef PAGE_PATH
__asm__(".pushsection .rodata\n"
        "page_html: .incbin \"" PAGE_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_html[] __attribute__((visibility("hidden")));
#else
static const char page_html[] = DATA_MARK; /* no page: see page_is_built */
#endif

enum {
    LEVEL = 3,
    GROUPS = 4096, /* of three bytes, which become four characters */
};

struct page {
    FILE *html, *json;
    z_stream deflater;
    uint8_t packed[3 * GROUPS];
};

bool page_is_built(struct error *error)
{
    return strcmp(page_html, DATA_MARK) != 0 ||
           fail(error, "this weft was built without the report page, for want of "
                       "Node.js; run `make deps`, and build it again");
}

static void put_base64(struct page *page)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = sizeof page->packed - page->deflater.avail_out;
    memset(page->packed + size, 0, (3 - size % 3) % 3);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = page->packed[at] << 16 | page->packed[at + 1] << 8 | page->packed[at + 2];
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', page->html);
    }
    page->deflater.next_out = page->packed;
    page->deflater.avail_out = sizeof page->packed;
}

static ssize_t take_json(void *cookie, const char *text, size_t size)
{
    struct page *page = cookie;
    page->deflater.next_in = (const uint8_t *)text;
    for (page->deflater.avail_in = (unsigned)size; page->deflater.avail_in > 0;) {
        deflate(&page->deflater, Z_NO_FLUSH);
        if (page->deflater.avail_out == 0)
            put_base64(page);
    }
    return (ssize_t)size;
}

struct page *page_begin(FILE *stream)
{
    struct page *page = xcalloc(1, sizeof *page);
    page->html = stream;
    page->json = fopencookie(page, "w", (cookie_io_functions_t){.write = take_json});
    require_memory(page->json && deflateInit(&page->deflater, LEVEL) == Z_OK);
    page->deflater.next_out = page->packed;
    page->deflater.avail_out = sizeof page->packed;
    fwrite(page_html, 1, (size_t)(strstr(page_html, DATA_MARK) - page_html), stream);
    json_send_to(page->json);
    return page;
}

static void finish_part(struct page *page)
{
    fflush(page->json);
    for (int state = Z_OK; state != Z_STREAM_END; put_base64(page))
        state = deflate(&page->deflater, Z_FINISH);
}

void page_next_part(struct page *page)
{
    finish_part(page);
    putc('.', page->html);
    deflateReset(&page->deflater);
    json_send_to(page->json);
}

void page_end(struct page *page)
{
    finish_part(page);
    fclose(page->json);
    deflateEnd(&page->deflater);
    fputs(strstr(page_html, DATA_MARK) + strlen(DATA_MARK), page->html);
    free(page);
}
