#include "stacks/read/symbols.h"

#include "base/app/alloc.h"
#include "launch/read/open.h"
#include "store/format/note_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOTES_LANE,
    SYMBOLS_LANE,
    LANES,
};

enum {
    CHUNK_SIZE = 1 << 20,
    LONGEST_TEXT = 2000,
    PATIENCE_SECONDS = 60,
};

static void stage_symbol(struct chunk_file *out, const struct code_place *place)
{
    struct bytes tail = {0};
    for (size_t i = 0; i < min_u64(place->line_count, DEEPEST_STACK); i++) {
        bytes_append_varint(&tail, place->lines[i].line);
        bytes_format(&tail, "%.*s%c%.*s%c", LONGEST_TEXT, place->lines[i].function, 0, LONGEST_TEXT,
                     place->lines[i].path, 0);
    }
    require_memory(!tail.failed);
    chunk_file_stage_row(out, (const uint64_t[]){place->identity, place->address}, SYMBOL_WIDTH,
                         tail.data, tail.size);
    bytes_free(&tail);
}

static const struct code_place *next_new_place(const struct stack_set *set, size_t *position)
{
    const struct code_place *place;
    while ((place = idmap_next(&set->places, position)) && (place->is_stored || !place->line_count))
        continue;
    return place;
}

static void write_stream(const struct stack_set *set, uint64_t date, struct chunk_file *out)
{
    struct chunk_header header = {.kind = CHUNK_NOTES, .lane = NOTES_LANE, .stream = random_id()};
    chunk_file_stage_note(out, NOTE_ROLE, ROLE_SYMBOLS);
    chunk_file_stage_note(out, NOTE_DATE, id_text(date).text);
    chunk_file_write_rows(out, header, 0);
    header.kind = CHUNK_SYMBOLS;
    header.lane = SYMBOLS_LANE;
    size_t position = 0;
    for (const struct code_place *place = next_new_place(set, &position); place;
         header.sequence++) {
        for (; place && out->staged.size < CHUNK_SIZE; place = next_new_place(set, &position))
            stage_symbol(out, place);
        chunk_file_write_rows(out, header, SYMBOL_WIDTH);
    }
    chunk_file_end_stream(out, header.stream, NULL, (const uint32_t[]){1, header.sequence}, LANES);
}

void symbols_write(struct recording *recording, enum naming naming, struct chunk_file *out)
{
    struct stack_set set = {.recording = recording};
    uint64_t date = 0;
    for (size_t i = 0; i < recording->stream_count; i++) {
        stack_set_add(&set, &recording->streams[i]);
        date = max_u64(date, recording->streams[i].date + 1);
    }
    stack_set_name(&set, naming);
    if (next_new_place(&set, &(size_t){0}))
        write_stream(&set, date, out);
    stack_set_free(&set);
}

/* In one write, since a process that outlived the job may be appending too. */
static void append_to(const char *path)
{
    struct recording recording;
    char *chunks = NULL;
    size_t size = 0;
    struct chunk_file out = {.stream = open_memstream(&chunks, &size)};
    if (!out.stream || !recording_open(&recording, (char *[]){(char *)path, NULL}, SCAN_HEADERS,
                                       &(struct error){0}))
        return;
    symbols_write(&recording, NAMING_AT_ONCE, &out);
    alarm(0);
    if (fclose(out.stream) != 0 || size == 0)
        return;
    int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK);
    off_t end = lseek(fd, 0, SEEK_END);
    ssize_t written = write(fd, chunks, size);
    /* On a full disk, a torn stream would make a whole recording seem damaged. */
    if (written > 0 && (size_t)written < size && lseek(fd, 0, SEEK_END) == end + written)
        (void)!ftruncate(fd, end);
}

void symbols_append(const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        sigset_t alarm_only;
        sigfillset(&alarm_only);
        sigdelset(&alarm_only, SIGALRM);
        signal(SIGALRM, SIG_DFL);
        sigprocmask(SIG_SETMASK, &alarm_only, NULL);
        alarm(PATIENCE_SECONDS);
        append_to(path);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}
