/* Reads the storage layer of one of a recording's jobs, whose ranks are its processes. */
#pragma once

#include "io/ops.h"
#include "store/recording.h"

struct captured_stream {
    const struct stream *stream;
    int64_t rank;
    int64_t shift;                     /* from its clock to the job's */
    struct idmap file_pages;           /* by the numbers that the process gave them */
    uint64_t progress[PROGRESS_WIDTH]; /* at its end; only if it has marks */
};

struct capture {
    struct recording *recording;
    struct captured_stream *streams; /* by process */
    size_t stream_count;
    const struct process **processes; /* by rank */
    size_t number;                    /* of the job */
};

/* Adds what is malformed to the recording's damage. */
void capture_read(struct io_job *job, struct recording *recording, size_t number);

/* A file whose name was lost gets one that says so. */
struct job_file *capture_file(struct io_job *job, struct captured_stream *stream, uint64_t number);

/* Loads a chunk, or adds it to the damage. */
bool capture_load(struct capture *capture, const struct chunk *chunk, struct bytes *content);
void capture_note_malformed(struct capture *capture, const struct chunk *chunk);

/* These give the job's trace. */
void capture_each_op(struct io_job *job, op_taker *take, void *context);
bool capture_each_transfer(struct io_job *job, const struct transfer_observer *observer,
                           struct error *error);
