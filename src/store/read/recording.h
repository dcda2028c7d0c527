/* A recording opened for reading: one or more files, as a set of streams. Whatever is damaged or
 * missing is listed in `damage`, and all the rest can be read. launch/read/open.h opens one, and
 * fills in its processes and jobs. */
#pragma once

#include "base/app/messages.h"
#include "base/app/pool.h"
#include "base/containers/bytes.h"
#include "store/format/ending.h"
#include "store/read/read_ahead.h"
#include "store/read/scan.h"

#define NO_JOB SIZE_MAX
/* Ends the gap that stands for whatever a reader does not know. */
#define NEEDS_LATER_WEFT "a later version of weft may be able to read that"

struct chunk {
    struct chunk_header header;
    uint64_t offset;
    size_t file;
};

struct note {
    char *key, *text;
};

/* What one process wrote between execs, or what `weft record` wrote about its whole job. */
struct stream {
    uint64_t id;
    const struct chunk *chunks; /* by lane, then sequence, without duplicates */
    size_t chunk_count;
    struct note *notes;
    size_t note_count;
    uint64_t date, clock; /* one moment at its start, by the calendar and by the events' clock */
    bool is_job, has_ending;
    bool is_copy; /* all that there is of it was saved while it ran */
    struct ending ending;
    uint64_t owner; /* the stream of its `weft record`, or its rank's leader; or 0 */
    bool is_in_launch;
    uint64_t rank;         /* in that */
    bool is_log, is_trace; /* it carries only another tool's log; only cycle traces */
    bool is_symbols;       /* only the names of the code on the others' stacks */
    size_t process;        /* unless it is a job */
    size_t job;            /* NO_JOB for those three, which otherwise count as jobs */
};

/* A process has a stream for each program that it becomes. */
struct process {
    const struct stream *first, *last;
    size_t position; /* among those of its job */
    size_t rank;     /* the same, unless it is in a launch */
};

struct recorded_job {
    const struct stream *main_stream; /* whose command stands for it */
    uint64_t process_count, rank_count;
    bool is_launch; /* then: */
    uint64_t node_count;
    uint64_t clock_error; /* between any two of its nodes */
    bool lacks_clock_error;
};

struct recording {
    char **paths;
    size_t path_count;
    uint64_t size;
    struct chunk *chunks;
    size_t chunk_count;
    struct stream *streams; /* in the order they began */
    size_t stream_count;
    struct process *processes; /* likewise */
    struct recorded_job *jobs;
    size_t process_count, job_count;
    struct messages damage, left_out;

    struct pool texts; /* of the notes */
    int open_fd;
    size_t open_file;
    struct read_ahead window;
};

void recording_close(struct recording *recording);

/* One file is open at a time, however many the set has. */
int recording_descriptor(struct recording *recording, size_t file);

/* Replaces `content` with the chunk's, checked and decompressed. */
bool recording_load(struct recording *recording, const struct chunk *chunk, struct bytes *content,
                    struct error *error);
/* Replaces `plain` with the uncompressed start of the chunk's content, unchecked. */
bool recording_load_plain(struct recording *recording, const struct chunk *chunk,
                          struct bytes *plain);
/* Replaces `whole` with the chunk as it stands in its file, unchecked. */
bool recording_load_whole(struct recording *recording, const struct chunk *chunk,
                          struct bytes *whole, struct error *error);
