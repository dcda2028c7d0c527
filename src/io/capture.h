/* Reads the storage layer of a recording as one job, whose ranks are its processes. */
#pragma once

#include "io/job.h"
#include "store/recording.h"

struct captured_stream {
    const struct stream *stream;
    int64_t shift;                     /* from its clock to the job's */
    struct idmap file_pages;           /* by the numbers that the process gave them */
    uint64_t progress[PROGRESS_WIDTH]; /* at its end; only if it has marks */
};

struct capture {
    struct recording *recording;
    struct captured_stream *streams; /* by process */
    size_t stream_count;
};

/* Adds what is malformed to the recording's damage. */
void capture_read(struct io_job *job, struct recording *recording);
void capture_free(struct io_job *job);

/* A file whose name was lost gets one that says so. */
struct job_file *capture_file(struct io_job *job, struct captured_stream *stream, uint64_t number);

/* Loads a chunk, or adds it to the damage. */
bool capture_load(struct capture *capture, const struct chunk *chunk, struct bytes *content);
void capture_note_malformed(struct capture *capture, const struct chunk *chunk);
