#include "store/notes.h"

#include "base/clock.h"
#include "store/chunk.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    NOTES_LANE_SIZE = 8 << 10,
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

bool note_origin(struct spool *spool, const char *role, char *const command[], struct error *error)
{
    struct utsname system = {0};
    uname(&system);
    bool ok = note_text(spool, NOTE_ROLE, role, error) &&
              note_text(spool, NOTE_WEFT, WEFT_VERSION, error) &&
              note_text(spool, NOTE_HOST, system.nodename, error) &&
              note_number(spool, NOTE_PID, (uint64_t)getpid(), error) &&
              note_number(spool, NOTE_PARENT, (uint64_t)getppid(), error) &&
              note_number(spool, NOTE_CLOCK, clock_now(), error) &&
              note_number(spool, NOTE_DATE, clock_read(CLOCK_REALTIME), error);
    for (; ok && command && *command; command++)
        ok = note_text(spool, NOTE_ARGUMENT, *command, error);
    return ok;
}
