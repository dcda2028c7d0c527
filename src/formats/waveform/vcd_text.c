#include "formats/waveform/vcd_text.h"

#include "base/app/alloc.h"
#include "base/app/progress.h"
#include "base/limits.h"
#include "base/text/extension.h"
#include "base/text/text_file.h"
#include "formats/waveform/waveform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

enum {
    READ_SIZE = 256 << 10,
    MOST_HELD = 8 << 20,
    PADDING = 16,
    FST_HEADER = 0,
    FST_WRAPPED = 254,
};

#define GHW_MAGIC "GHDLwave\n"

/* Its first block is a header of 329 bytes, or the whole of it in gzip after two lengths. */
static bool is_fst(int fd)
{
    uint8_t start[20];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           ((start[0] == FST_HEADER && memcmp(start + 1, "\0\0\0\0\0\0\x01\x49", 8) == 0) ||
            (start[0] == FST_WRAPPED && start[1] == 0 && start[17] == 0x1f && start[18] == 0x8b));
}

static bool starts_like_vcd(const char *start)
{
    static const char *const keywords[] = {"$date",    "$version", "$timescale",
                                           "$comment", "$scope",   "$var"};
    start = text_after_mark(start);
    start += strspn(start, " \t\r\n");
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strncasecmp(start, keywords[i], strlen(keywords[i])) == 0)
            return true;
    return false;
}

bool waveform_recognises(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) /* opening a pipe would use it up */
        return has_extension(path, ".vcd") && access(path, F_OK) == 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "r");
    char start[256] = "";
    bool is_waveform =
        file && (is_fst(fd) ||
                 (gzread(file, start, sizeof start - 1) > 0 &&
                  (starts_like_vcd(start) || strncmp(start, GHW_MAGIC, strlen(GHW_MAGIC)) == 0)));
    gzclose(file);
    return is_waveform;
}

/* Gives the reading end of its output. */
static int start_converter(struct vcd_text *text, const char *path, struct error *error)
{
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -!fail_errno(error, "cannot make a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, 4 * READ_SIZE);
    require_memory(
        posix_spawn_file_actions_init(&actions) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0);
    errno = posix_spawnp(&text->converter, "fst2vcd", &actions, NULL,
                         (char *[]){"fst2vcd", "-f", (char *)path, NULL}, environ);
    if (errno)
        error_set_errno(error, "reading FST takes GTKWave's fst2vcd, which cannot be started");
    bool has_started = errno == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (has_started)
        return ends[0];
    text->converter = 0;
    close(ends[0]);
    return -1;
}

bool vcd_text_open(struct vcd_text *text, const char *path, struct error *error)
{
    *text = (struct vcd_text){.line = 1, .buffer = xcalloc(1, PADDING)};
    text->at = text->limit = text->buffer;
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read it");
    text->file_size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    if (is_fst(fd)) {
        close(fd);
        text->file_size = 0;
        if ((fd = start_converter(text, path, error)) < 0)
            return false;
    }
    require_memory((text->file = gzdopen(fd, "r")));
    if (vcd_text_refill(text))
        text->at += text_after_mark(text->at) - text->at;
    return strncmp(text->at, GHW_MAGIC, strlen(GHW_MAGIC)) != 0 ||
           fail(error,
                "it is in GHDL's own format, GHW, which weft does not read. Simulate with "
                "--vcd=FILE or --fst=FILE in place of --wave. Those leave out records, so give "
                "a record's valid, ready and data signals of their own");
}

static bool has_converter_failed(struct vcd_text *text)
{
    int status = 0;
    if (text->converter)
        waitpid(text->converter, &status, 0);
    text->converter = 0;
    return status != 0;
}

void vcd_text_close(struct vcd_text *text)
{
    gzclose(text->file);
    has_converter_failed(text);
    free(text->buffer);
    progress_clear();
}

bool vcd_text_reject(struct vcd_text *text, const char *format, ...)
{
    char cause[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!text->is_flawed)
        error_set(&text->flaw, "line %" PRIu64 ": %s", text->line, cause);
    text->is_flawed = true;
    text->at = text->limit;
    return false;
}

static void drop_what_is_read(struct vcd_text *text)
{
    size_t dropped = (size_t)(text->at - text->buffer);
    memmove(text->buffer, text->at, text->size -= dropped);
    text->limit -= dropped;
    text->at = text->buffer;
}

void vcd_text_mark(struct vcd_text *text)
{
    drop_what_is_read(text);
    text->mark.is_set = true;
    text->mark.line = text->line;
}

void vcd_text_rewind(struct vcd_text *text)
{
    text->at = text->buffer;
    text->line = text->mark.line;
    text->mark.is_set = text->is_flawed = false;
}

/* Returns whether that gave any more lines. */
static bool read_more(struct vcd_text *text)
{
    size_t place = (size_t)(text->at - text->buffer);
    if (text->capacity < text->size + READ_SIZE) {
        text->capacity = 2 * text->size + READ_SIZE;
        text->buffer = xrealloc(text->buffer, text->capacity + PADDING, 1);
    }
    char *fresh = text->buffer + text->size;
    int size = gzread(text->file, fresh, READ_SIZE);
    text->is_exhausted = size <= 0;
    text->size += size > 0 ? (size_t)size : 0;
    memset(text->buffer + text->size, 0, PADDING);
    const char *end =
        size > 0 ? memrchr(fresh, '\n', (size_t)size) ?: memrchr(fresh, '\r', (size_t)size) : NULL;
    text->at = text->buffer + place;
    text->limit = end ? end + 1 : text->at;
    progress_show("reading the waveform", (uint64_t)gzoffset(text->file), text->file_size);
    return end;
}

/* A simulator ends every line, so one that has no end was cut. */
static bool judge_end(struct vcd_text *text)
{
    int code;
    const char *message = gzerror(text->file, &code);
    if (text->mark.is_set)
        return false;
    if (has_converter_failed(text))
        return vcd_text_reject(text, "fst2vcd cannot read it any further");
    if (code != Z_OK)
        return vcd_text_reject(text, "%s",
                               strrchr(message, ':') ? strrchr(message, ':') + 2 : message);
    return text->at + strspn(text->at, " \t\x1a") < text->buffer + text->size &&
           vcd_text_reject(text, "it is cut off before the end of the line");
}

bool vcd_text_refill(struct vcd_text *text)
{
    if (text->is_flawed)
        return false;
    if (!text->mark.is_set)
        drop_what_is_read(text);
    while (!text->is_exhausted) {
        if (text->mark.is_set && text->size >= MOST_HELD)
            return false;
        if (text->size > LONGEST_VCD_LINE)
            return vcd_text_reject(text, "it is longer than the limit of %d MiB",
                                   LONGEST_VCD_LINE >> 20);
        if (read_more(text))
            return true;
    }
    return judge_end(text);
}

bool vcd_text_skip_section(struct vcd_text *text)
{
    for (struct word word; vcd_text_word(text, &word);)
        if (is_word(word, "$end"))
            return true;
    return vcd_text_reject(text, "it is cut off before an $end");
}
