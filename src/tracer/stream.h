/* The stream of one traced program. It begins with the first thing that it has to say. */
#pragma once

#include "base/containers/bytes.h"
#include "base/os/clock.h"
#include "storage/record/books.h"
#include "store/format/ending.h"
#include "store/write/destination.h"
#include "tracer/files.h"

#include <sys/resource.h>

/* The caller sets the first five, and zeroes the rest. */
struct traced_stream {
    pid_t pid, parent;
    struct moment birth;
    struct bytes *command;                 /* its words, each with a NUL */
    const struct descriptors *descriptors; /* whose files keep their numbers */

    bool has_failed;
    struct writing *writing;
};

/* Once, before all else. */
void streams_prepare(const struct destination *destination);

/* Either file may be NULL, or one that is left out. `other` is a rename's target or a link's
 * source. `function` must last. */
void stream_log(struct traced_stream *stream, const struct traced_file *file,
                const struct traced_file *other, struct op op, const char *function);
void stream_meter(struct traced_stream *stream, enum meter meter, uint64_t amount);
void stream_state_gap(struct traced_stream *stream, const char *text);

/* Unless `is_wanted`, one that has not begun leaves nothing. `usage` may be NULL. */
void stream_end(struct traced_stream *stream, struct ending ending, const struct rusage *usage,
                bool is_wanted);
