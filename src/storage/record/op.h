/* Every storage API reduces to this one operation. The values here are part of the file format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/file.h>

#define NOTE_INCLUDE "io.include"
#define NOTE_EXCLUDE "io.exclude"
/* A stream with either of these has a trace, and no counters of its own. */
#define NOTE_FOREIGN "io.foreign" /* the path of the other tool's trace that it was made from */
#define NOTE_EXCERPT "io.excerpt" /* the options that chose its calls */

enum {
    CHUNK_IO_NAMES = 32,
    CHUNK_IO_TRACE = 33,
    CHUNK_IO_TALLIES = 34,
    CHUNK_IO_MARKS = 35,
    CHUNK_IO_LOG = 36, /* a piece of a Darshan log */
    CHUNK_IO_OBJECTS = 37,
    CHUNK_IO_LAYOUTS = 38, /* a file's number, and its Lustre attribute */
    CHUNK_IO_SHARED = 39,
    CHUNK_IO_EARLY_TALLIES = 40,
    CHUNK_IO_ACCESSES = 41,
};

/* A stream says which API each number stands for. These five have theirs in every stream. */
enum io_api {
    API_POSIX = 0,
    API_STDIO = 1,
    API_DFS = 2,
    API_DAOS = 3,
    API_MPIIO = 4,
    FIXED_APIS,
    /* From here on are those of file formats, such as HDF5. Their calls say what the program meant,
     * but their bytes are not the file's and their time is partly computing. So they are left out
     * of totals, and the calls that they make are not. */
    FIRST_FORMAT_API = 16,
    MAX_APIS = 32,
};

static inline bool is_format_api(uint64_t api)
{
    return api >= FIRST_FORMAT_API;
}

enum op_kind {
    OP_READ = 0,
    OP_WRITE = 1,
    OP_OPEN = 2, /* `offset` holds its flags, and `length` the mode of a file it may create */
    OP_CLOSE = 3,
    OP_SEEK = 4,
    OP_STAT = 5,
    OP_MMAP = 6,
    OP_FSYNC = 7,
    OP_FDSYNC = 8,
    OP_FLUSH = 9,
    OP_DUP = 10, /* `offset` holds the new handle */
    OP_FILENO = 11,
    OP_FDOPEN = 12,
    OP_TRUNCATE = 13,
    OP_ALLOCATE = 14,
    OP_RENAME_FROM = 15,
    OP_RENAME_TO = 16, /* `offset` holds the record id of the old name */
    OP_REMOVE = 17,
    OP_MKDIR = 18,
    OP_LIST = 19,
    OP_LINK = 20,
    OP_OTHER = 21,
    /* Darshan has no counters for the rest, and no part of its times. */
    OP_MUNMAP = 22,
    OP_SYNC = 23, /* of a mapping, a range or a file system */
    OP_LOCK = 24,
    OP_INQUIRE = 25, /* about rights, links, attributes or space */
    OP_CHANGE = 26,  /* of a mode, an owner, times or attributes */
    OP_ADVISE = 27,  /* also fcntl's new flags, or a stream's buffering, as the offset */
    OP_KIND_COUNT,
};

enum lock_variant {
    LOCK_IS_SHARED = 1,
    LOCK_IS_EXCLUSIVE,
    LOCK_IS_RELEASED,
};

static inline enum lock_variant variant_of_record_lock(const struct flock *lock)
{
    return lock->l_type == F_RDLCK   ? LOCK_IS_SHARED
           : lock->l_type == F_WRLCK ? LOCK_IS_EXCLUSIVE
                                     : LOCK_IS_RELEASED;
}

static inline enum lock_variant variant_of_flock(uint64_t operation)
{
    return operation & LOCK_SH   ? LOCK_IS_SHARED
           : operation & LOCK_EX ? LOCK_IS_EXCLUSIVE
                                 : LOCK_IS_RELEASED;
}

/* Inline operations of these variants precede an OP_MUNMAP, with so many bytes as their lengths. */
enum munmap_variant {
    PAGES_MAPPED_IN = 1,
    PAGES_FETCHED,
};

enum {
    DIRECTIONS = 2, /* OP_READ and OP_WRITE */
};

enum op_flag {
    OP_IS_APPROXIMATE = 1 << 0, /* others were moving the same offset */
    OP_IS_INLINE = 1 << 1,      /* bytes that went through no call of their own: getc as a macro */
    OP_IS_ASYNC = 1 << 2,       /* it ends when the program learnt of its completion */
    OP_IS_HALF = 1 << 3,        /* one side of a call on two files, which share its time */
    OP_IS_UNFINISHED = 1 << 4,  /* submitted, and never seen to complete */
    OP_IS_LATE = 1 << 5,        /* it may have completed long before the program asked */
    OP_IS_UNTIMED = 1 << 6,     /* it has the time of an earlier call */
    OP_TRACED_FLAGS = 0xff,
    /* These are counted, and left out of the trace. */
    OP_IS_OFF_BLOCK = 1 << 8,
    OP_IS_OFF_WORD = 1 << 9,
};

enum {
    MEMORY_ALIGNMENT = 8,
    UNKNOWN_ERROR = UINT16_MAX, /* another tool saw it fail, and did not say why */
};

struct op {
    uint64_t start, end;
    uint64_t offset, length;
    uint32_t file; /* counted from 1 in each process; a row of names says which */
    uint32_t thread;
    uint8_t api, kind;
    uint16_t flags;
    uint16_t error; /* errno or DAOS's code, if it failed; `length` is then what was asked for */
    uint8_t
        variant; /* 1 + the position of its counter in the module, where several share its kind */
    uint8_t parent; /* 1 + the API of the call that made this one, if any */
    /* Numbers among the thread's calls, or 0. Only a call that may be a parent has one. */
    uint32_t call, parent_call;
    uint32_t handle;   /* 1 + a descriptor, or whatever its API tells open files apart by; or 0 */
    uint16_t function; /* the number of a symbol; or 0 */
    uint16_t stack;    /* its number, if it was taken: see stacks/record/rows.h */
};

enum {
    MAX_VARIANTS = 23,
    /* An API's operations are tallied apart when a recorded call made them, so that a total can
     * leave them out. */
    TALLIED_AS_NESTED = 8,
    TALLIED_APIS = 2 * MAX_APIS,
};

/* The bit for nesting lies amid those of the API, where format 1 has it. */
static inline uint8_t tallied_as(unsigned api, bool is_nested)
{
    return (uint8_t)(api % 8 | (is_nested ? TALLIED_AS_NESTED : 0) | api / 8 << 4);
}

static inline uint64_t api_tallied_as(uint64_t tallied)
{
    return tallied % 8 | tallied >> 4 << 3;
}

/* Whether its parent stands for it. */
static inline bool op_is_nested(const struct op *op)
{
    return op->parent_call && (is_format_api(op->api) || op->parent <= FIRST_FORMAT_API);
}

static inline uint8_t tallied_api(const struct op *op)
{
    return tallied_as(op->api, op_is_nested(op));
}

/* Then `length` holds the number of the call's other file, or 0. */
static inline bool has_two_names(const struct op *op)
{
    return op->kind == OP_RENAME_FROM || op->kind == OP_RENAME_TO || op->kind == OP_LINK;
}

static inline uint16_t alignment_flags(uint32_t block, uint64_t offset, uint64_t address)
{
    bool is_off_block = block && (block & (block - 1) ? offset % block : offset & (block - 1));
    return (is_off_block ? OP_IS_OFF_BLOCK : 0) | (address % MEMORY_ALIGNMENT ? OP_IS_OFF_WORD : 0);
}

/* Their time is that of writing. */
static inline bool is_sync(unsigned kind)
{
    return kind == OP_FSYNC || kind == OP_FDSYNC || kind == OP_FLUSH || kind == OP_SYNC;
}

static inline uint64_t op_time(const struct op *op)
{
    return (op->end - op->start) >> ((op->flags & OP_IS_HALF) != 0);
}

static inline bool is_transfer(const struct op *op)
{
    return op->kind < DIRECTIONS && !op->error && !(op->flags & OP_IS_UNFINISHED);
}

/* A row of CHUNK_IO_NAMES says what a number stands for. */
enum name_field {
    NAME_NUMBER,
    NAME_BLOCK_SIZE, /* of a file; for an API, its layer */
    NAME_IN_ROOT,    /* in place of a file's name: its number in rank 0's gathered stream */
    NAME_KIND,
    NAME_VOLUME, /* these four are of a file that has been open */
    NAME_INODE,
    NAME_BIRTH,
    NAME_IS_PIPE, /* or a terminal */
    NAME_WIDTH,

    RENAME_TIME = NAME_BLOCK_SIZE,
    RENAME_TARGET = NAME_IN_ROOT,
};

enum name_kind {
    NAMES_FILE = 0,     /* the tail is its name, which in angle brackets is no path */
    NAMES_API = 1,      /* the tail is as api_describe writes it */
    NAMES_FUNCTION = 2, /* these two are symbols, and share their numbers */
    NAMES_VOLUME = 4,   /* one mount; the tail is the real path of some file on it */
    NAMES_RENAME = 5,   /* of the file with that number */
    NAMES_HINT =
        6, /* of MPI's, for that file; the tail has its key, and the given and used values */
    NAME_KINDS,
};

/* What a DAOS object is, as words. A DFS file and its object are one. */
enum object_field {
    OBJECT_POOL,                        /* two words of UUID */
    OBJECT_CONTAINER = OBJECT_POOL + 2, /* likewise */
    OBJECT_HIGH = OBJECT_CONTAINER + 2,
    OBJECT_LOW, /* both halves are 0 for a path whose object was never seen */
    OBJECT_CELL_SIZE,
    OBJECT_CHUNK_SIZE,
    OBJECT_FOLDER, /* the record id that its path is relative to, or 0 */
    OBJECT_FACTS,

    /* A row of CHUNK_IO_OBJECTS also has these. Its tail is the path, if it has one. */
    OBJECT_ID = OBJECT_FACTS,
    OBJECT_FILE,
    OBJECT_WIDTH,
};

#define RING_NAME "<io_uring>" /* in format 1, each ring is an open of this */

/* What a process has done so far, as a mark states it. */
enum progress_field {
    PROGRESS_CALLS,
    PROGRESS_TIME,
    PROGRESS_BYTES, /* one for each direction */
    PROGRESS_WIDTH = PROGRESS_BYTES + DIRECTIONS,
};

/* A row of CHUNK_IO_MARKS. One that begins a phase has its name as the tail; one that ends the
 * thread's latest phase has none. */
enum mark_field {
    MARK_THREAD,
    MARK_TIME,
    MARK_PROGRESS,
    MARK_WIDTH = MARK_PROGRESS + PROGRESS_WIDTH,
    /* One row is a whole phase if it has these. Another tool's need not nest. */
    MARK_END = MARK_WIDTH,
    MARK_DEPTH,
    WHOLE_MARK_WIDTH,
};
