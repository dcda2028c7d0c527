/* The books show whether anything went unseen.
 *
 * The kernel counts the bytes of every read and write that a process makes, on files, pipes and
 * sockets alike, and adds those of the children that it has waited for. The probe meters the bytes
 * that pass through it, recorded or not. Both figures go in notes, and storage/read/gaps/books.h
 * compares them. The positions here are part of the file format. */
#pragma once

#include "storage/record/op.h"
#include "store/format/note_keys.h"

#define NOTE_METERS "io.meters"
#define NOTE_FAULTS "io.faults"
#define NOTE_MAIN_THREAD "io.main-thread"
#define NOTE_STARTED "io.started" /* a process id, a child_fate, and the program's name */

/* Of the files that the tables leave out for one reason. */
enum left_out_field {
    LEFT_OUT_BYTES,
    LEFT_OUT_OPENS = DIRECTIONS,
    LEFT_OUT_MAPPED,
    LEFT_OUT_FIELDS,
};

enum meter {
    METER_SEEN, /* for each direction: the bytes that the kernel counts too */
    METER_SELF_FINISHED = METER_SEEN + DIRECTIONS, /* 1 if it wrote its own last chunks */
    METER_LIBRARIES,
    METER_FORKS,
    METER_SANITIZED, /* 1 beside a sanitizer, which makes system calls of its own */
    METER_SYSTEM,
    METER_EXCLUDED = METER_SYSTEM + LEFT_OUT_FIELDS,
    METER_IN_FLIGHT = METER_EXCLUDED + LEFT_OUT_FIELDS, /* asynchronous calls */
    METER_RINGS,
    METER_UNWATCHED_RINGS, /* of which nothing is known */
    METER_RING_MISSES,     /* operations */
    METER_RING_ESTIMATE,   /* of their bytes */
    /* These are of the main thread: see probe/books/waits.h. */
    METER_WAITED,
    METER_WAITS,
    METER_LONGEST_WAIT,
    METER_SLEPT,
    METER_OTHERS_WAITS, /* of the other threads, for semaphores */
    METER_COUNT,
};

/* Of NOTE_KERNEL. */
enum kernel_field {
    KERNEL_COUNTED,                            /* for each direction */
    KERNEL_SEEN = KERNEL_COUNTED + DIRECTIONS, /* the meters at that moment */
    KERNEL_FIELDS = KERNEL_SEEN + DIRECTIONS,
};

enum fault_field {
    FAULTS_MAJOR,
    FAULTS_BLOCKED, /* nanoseconds at most; 0 if that cannot be told */
    FAULT_FIELDS,
};

/* Of NOTE_MAIN_THREAD, in nanoseconds. */
enum main_thread_field {
    MAIN_CPU,
    MAIN_STORAGE,
    MAIN_QUEUED, /* ready to run, with no processor free; 0 if that cannot be told */
    MAIN_FIELDS,
};

enum child_fate {
    CHILD_IS_EXPECTED,
    CHILD_IS_STATED, /* a gap says why it cannot be recorded */
    CHILD_IS_EXEMPT, /* it is not meant to be in this recording */
};
