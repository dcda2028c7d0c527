#include "formats/dftracer/events.h"

#include "base/app/alloc.h"
#include "base/containers/bytes.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "base/text/text_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

static const struct key {
    const char *name;
    enum event_field field;
} keys[] = {
    {"name", FIELD_NAME},
    {"cat", FIELD_CATEGORY},
    {"ph", FIELD_KIND},
    {"pid", FIELD_PID},
    {"tid", FIELD_TID},
    {"ts", FIELD_START},
    {"dur", FIELD_DURATION},
    {"hhash", ARG_HOST_HASH},
    {"fhash", ARG_FILE_HASH},
    {"ret", ARG_RESULT},
    {"fd", ARG_DESCRIPTOR},
    {"count", ARG_COUNT},
    {"offset", ARG_OFFSET},
    {"size", ARG_SIZE},
    {"name", ARG_NAME},
    {"value", ARG_VALUE},
    {"hostname", ARG_HOST},
    {"fname", ARG_FILE},
    {"newpath", ARG_OTHER_FILE},
    {"path2", ARG_OTHER_FILE},
    {"newpath_hash", ARG_OTHER_HASH},
    {"path2_hash", ARG_OTHER_HASH},
    {"pathname", ARG_INNER_FILE},
    {"pathname_hash", ARG_INNER_HASH},
    {"cmd", ARG_COMMAND},
    {"cmd_hash", ARG_COMMAND_HASH},
    {"ppid", ARG_PARENT},
    {"length", ARG_LENGTH},
    {"whence", ARG_WHENCE},
    {"flags", ARG_FLAGS},
    {"mode", ARG_MODE},
    {"ret_len", ARG_TEXT_LENGTH},
    {"str_len", ARG_TEXT_LENGTH},
};

struct line_reader {
    yajl_handle yajl;
    size_t depth, event_count;
    bool is_in_args;
    enum event_field field;      /* whose value comes next; or EVENT_FIELDS */
    size_t places[EVENT_FIELDS]; /* 1 + that of each in `texts`; or 0 */
    struct bytes texts;
};

bool event_integer(const struct trace_event *event, enum event_field field, int64_t *value)
{
    const char *text = event->of[field];
    uint64_t size;
    if (!text || !parse_count(text + (*text == '-'), &size) || size > INT64_MAX)
        return false;
    *value = *text == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

static bool is_word(const unsigned char *text, size_t size, const char *word)
{
    return size > 0 && *text == (unsigned char)*word && strlen(word) == size &&
           memcmp(text, word, size) == 0;
}

static int take_key(void *context, const unsigned char *text, size_t size)
{
    struct line_reader *reader = context;
    if (reader->depth == 1)
        reader->is_in_args = is_word(text, size, "args");
    reader->field = EVENT_FIELDS;
    bool is_argument = reader->depth == 2 && reader->is_in_args;
    for (const struct key *key = keys; (reader->depth == 1 || is_argument) &&
                                       reader->field == EVENT_FIELDS && key < keys + COUNT_OF(keys);
         key++)
        if ((key->field >= ARG_NAME) == is_argument && is_word(text, size, key->name))
            reader->field = key->field;
    return true;
}

static int take_string(void *context, const unsigned char *text, size_t size)
{
    struct line_reader *reader = context;
    if (reader->field < EVENT_FIELDS) {
        reader->places[reader->field] = 1 + reader->texts.size;
        bytes_append(&reader->texts, text, size);
        bytes_append(&reader->texts, "", 1);
    }
    reader->field = EVENT_FIELDS;
    return reader->depth > 0;
}

static int take_number(void *reader, const char *text, size_t size)
{
    return take_string(reader, (const unsigned char *)text, size);
}

static int begin_value(void *context)
{
    struct line_reader *reader = context;
    reader->field = EVENT_FIELDS;
    reader->event_count += reader->depth == 0;
    return ++reader->depth <= DEEPEST_JSON;
}

static int end_value(void *context)
{
    struct line_reader *reader = context;
    reader->depth--;
    reader->field = EVENT_FIELDS;
    return true;
}

/* After an error it has to start afresh. A file's name may be any bytes. */
static void renew_parser(struct line_reader *reader)
{
    static const yajl_callbacks callbacks = {.yajl_number = take_number,
                                             take_string,
                                             begin_value,
                                             take_key,
                                             end_value,
                                             begin_value,
                                             end_value};
    if (reader->yajl)
        yajl_free(reader->yajl);
    require_memory((reader->yajl = yajl_alloc(&callbacks, NULL, reader)));
    yajl_config(reader->yajl, yajl_allow_multiple_values, 1);
    yajl_config(reader->yajl, yajl_dont_validate_strings, 1);
    reader->depth = 0;
}

/* The brackets and commas of a list may stand around the event. */
static const char *read_line(struct line_reader *reader, const char *line, event_taker *take,
                             void *context)
{
    line += strspn(line, "[, \t");
    size_t length = strlen(line);
    while (length > 0 && strchr("], \t\r\n", line[length - 1]))
        length--;
    if (length == 0)
        return NULL;
    memset(reader->places, 0, sizeof reader->places);
    reader->texts.size = reader->event_count = 0;
    if (line[length - 1] != '}' ||
        yajl_parse(reader->yajl, (const unsigned char *)line, length) != yajl_status_ok ||
        reader->depth > 0 || reader->event_count != 1) {
        renew_parser(reader);
        return "it is not one whole event in JSON";
    }
    require_memory(!reader->texts.failed);
    struct trace_event event;
    for (size_t i = 0; i < EVENT_FIELDS; i++)
        event.of[i] = reader->places[i] ? (char *)reader->texts.data + reader->places[i] - 1 : NULL;
    return take(&event, context);
}

/* Reads on to the line's end, if it has not been reached. */
static bool is_too_long(gzFile file, char line[LONGEST_TRACE_LINE])
{
    bool is_long = false;
    while (strlen(line) == LONGEST_TRACE_LINE - 1 && line[LONGEST_TRACE_LINE - 2] != '\n' &&
           gzgets(file, line, LONGEST_TRACE_LINE))
        is_long = true;
    return is_long;
}

void each_trace_event(const char *path, event_taker *take, void *context, struct messages *damage)
{
    gzFile file = gzopen(path, "re");
    if (!file) {
        messages_add(damage, "%s: %s", path, strerror(errno));
        return;
    }
    struct line_reader reader = {0};
    char *line = xrealloc(NULL, LONGEST_TRACE_LINE, 1);
    uint64_t number = 0, bad_count = 0, first_bad = 0;
    const char *first_cause = NULL;
    renew_parser(&reader);
    while (gzgets(file, line, LONGEST_TRACE_LINE)) {
        const char *cause =
            is_too_long(file, line)
                ? "it is longer than the limit of 1 MiB"
                : read_line(&reader, number ? line : text_after_mark(line), take, context);
        number++;
        if (cause && bad_count++ == 0)
            first_cause = cause, first_bad = number;
    }
    if (bad_count)
        messages_add(damage, "%s: line %" PRIu64 ": %s; %s left out", path, first_bad, first_cause,
                     count_text(bad_count, "line").text);
    int status;
    const char *failure = gzerror(file, &status); /* which names the file */
    if (status != Z_OK)
        messages_add(damage, "%s, after line %" PRIu64, failure, number);
    gzclose(file);
    yajl_free(reader.yajl);
    bytes_free(&reader.texts);
    free(line);
}
