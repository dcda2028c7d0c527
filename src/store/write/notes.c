#include "store/write/notes.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/text/digits.h"
#include "store/format/chunk.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NOTES_LANE_SIZE = 8 << 10,
    SECTOR_SIZE = 512,
    COUNT_TEXT_SIZE = 21,
};

bool notes_begin(struct spool *spool, struct error *error)
{
    return spool_add_lane(spool, CHUNK_NOTES, 0, NOTES_LANE_SIZE, error);
}

bool note_text(struct spool *spool, const char *key, const char *text, struct error *error)
{
    size_t key_size = strlen(key) + 1, length = strnlen(text, NOTE_MAX_TEXT);
    struct staged_row *row = spool_reserve(spool, spool->lanes[0], key_size + length + 1, error);
    if (!row)
        return false;
    char *end = mempcpy(mempcpy(row->fields, key, key_size), text, length);
    if (text[length])
        memset(end - 3, '.', 3);
    *end = 0;
    lane_commit(spool->lanes[0], key_size + length + 1);
    return true;
}

bool note_number(struct spool *spool, const char *key, uint64_t number, struct error *error)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    return note_text(spool, key, text, error);
}

bool note_numbers(struct spool *spool, const char *key, const uint64_t numbers[], size_t count,
                  struct error *error)
{
    char text[count * COUNT_TEXT_SIZE + 1], *end = text;
    while (count > 0 && numbers[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        end = put_count(stpcpy(end, i ? " " : ""), numbers[i]);
    *end = 0;
    return note_text(spool, key, text, error);
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

bool note_usage(struct spool *spool, int who, struct error *error)
{
    struct rusage usage = {0};
    return getrusage(who, &usage) != 0 || /* readers then say that it is unknown */
           note_usage_of(spool, &usage, error);
}

bool note_usage_of(struct spool *spool, const struct rusage *usage, struct error *error)
{
    const uint64_t numbers[] = {nanoseconds_of(usage->ru_utime), nanoseconds_of(usage->ru_stime),
                                (uint64_t)usage->ru_inblock * SECTOR_SIZE,
                                (uint64_t)usage->ru_oublock * SECTOR_SIZE};
    return note_numbers(spool, NOTE_USAGE, numbers, COUNT_OF(numbers), error);
}

/* The kernel writes a space, a tab, a line end or a backslash as a backslash and three digits. */
static void unescape(char *text)
{
    char *to = text;
    for (; *text; text++) {
        bool is_escape = text[0] == '\\' && strspn(text + 1, "01234567") >= 3;
        *to++ = (char)(is_escape ? (text[1] & 7) << 6 | (text[2] & 7) << 3 | (text[3] & 7) : *text);
        text += is_escape ? 3 : 0;
    }
    *to = 0;
}

/* `line` is "DEVICE PATH TYPE OPTIONS…". */
static bool note_mount(struct spool *spool, char *line, struct error *error)
{
    strsep(&line, " ");
    char *path = strsep(&line, " "), *type = strsep(&line, " ");
    if (!type || strncmp(path, "/proc", 5) == 0 || strncmp(path, "/sys/", 5) == 0)
        return true;
    unescape(path);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s\t%s", type, path);
    return note_text(spool, NOTE_MOUNT, text, error);
}

bool note_mounts(struct spool *spool, struct error *error)
{
    int fd = raw_open("/proc/self/mounts", O_RDONLY);
    char text[2 * PATH_MAX];
    size_t held = 0;
    bool ok = true;
    for (long got; ok && (got = RAW(read, fd, (uintptr_t)(text + held), sizeof text - held)) > 0;) {
        held += (size_t)got;
        char *line = text;
        for (char *end; ok && (end = memchr(line, '\n', held)); line = end + 1) {
            *end = 0;
            held -= (size_t)(end + 1 - line);
            ok = note_mount(spool, line, error);
        }
        held = held < sizeof text ? held : 0;
        memmove(text, line, held);
    }
    if (fd >= 0)
        raw_close(fd);
    return ok;
}
