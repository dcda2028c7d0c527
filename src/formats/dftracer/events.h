/* Reads the lines of a trace, plain or in gzip. Versions differ in whether they quote numbers, so
 * every value is kept as text. */
#pragma once

#include "base/app/messages.h"

#include <stdint.h>

enum event_field {
    FIELD_NAME,
    FIELD_CATEGORY,
    FIELD_KIND,
    FIELD_PID,
    FIELD_TID,
    FIELD_START,
    FIELD_DURATION,

    /* These are among its "args". */
    ARG_NAME,
    ARG_VALUE,
    ARG_HOST,
    ARG_HOST_HASH,
    ARG_FILE,
    ARG_FILE_HASH,
    ARG_OTHER_FILE,
    ARG_OTHER_HASH,
    ARG_INNER_FILE,
    ARG_INNER_HASH,
    ARG_COMMAND,
    ARG_COMMAND_HASH,
    ARG_PARENT,
    ARG_RESULT,
    ARG_COUNT,
    ARG_SIZE,
    ARG_OFFSET,
    ARG_LENGTH,
    ARG_WHENCE,
    ARG_DESCRIPTOR,
    ARG_FLAGS,
    ARG_MODE,
    ARG_TEXT_LENGTH,
    EVENT_FIELDS,
};

struct trace_event {
    const char *of[EVENT_FIELDS]; /* each NULL if it is absent */
};

/* False unless it is a whole number. */
bool event_integer(const struct trace_event *event, enum event_field field, int64_t *value);

/* It says why it cannot use an event, or gives NULL. */
typedef const char *event_taker(const struct trace_event *event, void *context);

/* Lines that cannot be used are added to the damage, and the rest are read. */
void each_trace_event(const char *path, event_taker *take, void *context, struct messages *damage);
