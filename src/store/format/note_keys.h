/* Notes are a stream's facts about itself, as keys and texts, in its first lane. A key may repeat.
 * docs/format.md lists the keys. */
#pragma once

#define NOTE_ROLE "role"
#define NOTE_ARGUMENT "argument"
#define NOTE_HOST "host"
#define NOTE_PID "pid"
#define NOTE_PARENT "parent"
#define NOTE_CLOCK "clock"
#define NOTE_DATE "date"
#define NOTE_WEFT "weft"
#define NOTE_JOB "job"
#define NOTE_JOB_FAMILY "job-family"
#define NOTE_UID "uid"
#define NOTE_MOUNT "mount"
#define NOTE_USAGE "usage"
#define NOTE_KERNEL "kernel" /* the bytes that it counted as read and written */
#define NOTE_TRACED "traced" /* the stream is a tracer's, and may lie beside the process's own */
#define NOTE_GAP "gap"
#define NOTE_OUTLIVED_BY "outlived-by"

#define ROLE_JOB "job"
#define ROLE_PROCESS "process"
#define ROLE_LOG "log"
#define ROLE_TRACE "trace"
#define ROLE_SYMBOLS "symbols"

enum {
    NOTE_MAX_TEXT = 4000, /* longer text is cut, and ends with "..." */
};
