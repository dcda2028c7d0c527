#include "base/app/terminal.h"

#include "base/app/visible.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct filter {
    FILE *terminal;
    char held[8]; /* the start of a character, whose rest may come with the next write */
    size_t held_size;
};

static void show_held(struct filter *filter, bool is_last)
{
    while (filter->held_size > 0) {
        const uint8_t *bytes = (const uint8_t *)filter->held;
        size_t size = utf8_character_size(filter->held);
        if (!size && !is_last && filter->held_size < 4 && bytes[filter->held_size - 1] >= 0x80)
            return;
        if (!size || (bytes[0] < ' ' && bytes[0] != '\t' && bytes[0] != '\n'))
            fprintf(filter->terminal, "\\x%02x", bytes[0]);
        else if (bytes[0] >= ' ' && is_control_character(filter->held))
            fprintf(filter->terminal, "\\u%04x", bytes[size - 1]);
        else
            fwrite(bytes, 1, size, filter->terminal);
        size = size ?: 1;
        filter->held_size -= size;
        memmove(filter->held, filter->held + size, filter->held_size + 1);
    }
}

static ssize_t write_filtered(void *cookie, const char *text, size_t size)
{
    struct filter *filter = cookie;
    for (size_t i = 0; i < size; i++) {
        filter->held[filter->held_size++] = text[i];
        filter->held[filter->held_size] = 0;
        show_held(filter, false);
    }
    return fflush(filter->terminal) == 0 ? (ssize_t)size : 0;
}

static int close_filter(void *cookie)
{
    struct filter *filter = cookie;
    show_held(filter, true);
    int result = fclose(filter->terminal);
    free(filter);
    return result;
}

FILE *terminal_safe_stream(int fd)
{
    if (!isatty(fd))
        return fdopen(fd, "wb");
    struct filter *filter = calloc(1, sizeof *filter);
    FILE *stream = NULL;
    if (filter && (filter->terminal = fdopen(fd, "wb")))
        stream = fopencookie(
            filter, "w", (cookie_io_functions_t){.write = write_filtered, .close = close_filter});
    if (stream)
        setlinebuf(stream);
    else
        free(filter);
    return stream;
}
