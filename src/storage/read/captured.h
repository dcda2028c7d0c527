/* One of a recording's jobs while it is read: its streams, and their files. */
#pragma once

#include "storage/counters/sums.h"
#include "store/read/recording.h"

enum {
    FILES_IN_PAGE = 32,
};

struct captured_stream {
    const struct stream *stream;
    int64_t rank;
    size_t process; /* its position in the job */
    int64_t shift;  /* from its clock to the job's */
    struct job_file *first_files[FILES_IN_PAGE];
    struct idmap file_pages;           /* by the numbers that the process gave them */
    struct sums share;                 /* of the tallies that it gave up to be reduced */
    uint64_t progress[PROGRESS_WIDTH]; /* at its end; only if it has marks */
};

struct capture {
    struct recording *recording;
    struct captured_stream *streams; /* by rank, then process */
    size_t stream_count;
    const struct process **processes; /* by position */
    size_t process_count;
    struct idmap hosts; /* by rank */
    size_t number;      /* of the job */
};

/* Where the file is kept that the process gave this number. */
struct job_file **capture_file_slot(struct io_job *job, struct captured_stream *stream,
                                    uint64_t number);
/* A file whose name was lost gets one that says so. */
struct job_file *capture_file(struct io_job *job, struct captured_stream *stream, uint64_t number);

/* Loads a chunk, or adds it to the damage. */
bool capture_load(struct capture *capture, const struct chunk *chunk, struct bytes *content);
void capture_note_malformed(struct capture *capture, const struct chunk *chunk);
