/* A job's storage calls as a program for each of its threads, which is worked out before any of it
 * runs. Playing it then takes no decisions, and needs no names but the plan's own, which cannot
 * lead outside the replay's folder.
 *
 * Threads keep their order through gates. A gate opens once so many threads have signalled it, and
 * others wait for that. Every signal stands for an earlier moment of the recording than the waits
 * for it, so there can be no deadlock.
 *
 * A replay may run on several hosts, which are the ranks of its own launch. Each works out the same
 * plan, and keeps the steps of its own processes. */
#pragma once

#include "base/app/pool.h"
#include "base/containers/bytes.h"
#include "base/error.h"
#include "base/range.h"
#include "storage/record/op.h"

enum {
    /* Kinds of step, besides those of operations. */
    STEP_WAIT = OP_KIND_COUNT, /* `offset` is the gate */
    STEP_SIGNAL,
    STEP_FILL, /* gives the file at `path` content in this range, making it if need be */

    BLOCK_STEPS = 1024,
    NO_FILE = UINT32_MAX,
    SEVERAL_HOSTS = UINT32_MAX,
};

enum step_trait {
    IS_UNTIMED = 1 << 0, /* the recording lacks it, but its calls need it */
    IS_STDIO = 1 << 1,
    IS_AT_POSITION = 1 << 2, /* the descriptor or the stream stands at `offset` already */
    IS_OF_FOLDER = 1 << 3,
    IS_SYMBOLIC = 1 << 4,
    IS_FLOCK = 1 << 5,
    MAY_FAIL = 1 << 6,
    ASKS_FOR_MORE = 1 << 7, /* a read that came to the file's end */
};

/* Besides those of locks. */
enum step_variant {
    WAS_BUFFERED = 1, /* a stream's buffer served it, so the recording gives it no time */
    ENDS_LINE = 2,    /* and so empties the buffer */
    SETS_DIRECT = 1,  /* to the value of `offset` */
    LISTS_MANY = 1,
    SYNCS_RANGE = 1,
};

struct io_step {
    uint64_t offset, length; /* as in struct op */
    uint64_t pause;          /* since the thread's last call, or for its first the job's */
    uint32_t file;           /* its position in the job; or NO_FILE */
    uint32_t slot;           /* among its process's descriptors, from 1; or 0 to go by `path` */
    uint32_t path, other_path;
    uint32_t other_file;
    uint8_t error; /* that it should have */
    uint8_t kind, traits, variant;
};

/* The bytes that it should move, or its negated errno. */
static inline int64_t expected_result(const struct io_step *step)
{
    return step->error ? -step->error : step->kind < DIRECTIONS ? (int64_t)step->length : 0;
}

/* One runs after another if it began after that had ended. */
struct lifetime {
    struct range time, turns; /* the latter count the job's calls */
};

struct planned_thread {
    struct planned_process *process;
    uint64_t id; /* as recorded */
    uint32_t number;
    struct lifetime life;
    uint64_t longest_read;
    uint64_t *blocks; /* the full ones, by their numbers in the plan's file */
    size_t block_count;
    struct io_step *last_steps;
    size_t last_count;
};

struct planned_process {
    int64_t rank;
    uint64_t pid;
    uint32_t host, slot_count;
    struct lifetime life;
    struct planned_thread **threads; /* in the order of their first calls */
    size_t thread_count;
};

struct gate {
    uint32_t needed;
    uint32_t host; /* of all who use it, or SEVERAL_HOSTS */
};

/* A file or a folder that the program found. */
struct original {
    uint32_t path;
    bool is_folder;
    struct range content; /* it ends at the size; what comes before it is never read */
};

struct plan {
    uint32_t host, host_count;
    bool is_parallel;
    struct planned_process **processes; /* in the order of their first calls */
    struct gate *gates;
    struct original *originals; /* each after its folder */
    size_t process_count, thread_count, gate_count, original_count;
    struct bytes paths; /* below the replay's folder, each with a NUL */
    uint64_t longest_write;
    uint64_t bytes_needed, files_needed; /* at most, at any one time */

    int fd;
    uint64_t block_count;
    int write_failure;
    struct pool pool;
};

bool plan_begin(struct plan *plan, uint32_t host, uint32_t host_count, struct error *error);
void plan_add_step(struct plan *plan, struct planned_thread *thread, struct io_step step);
/* Fails if a step could not be kept. */
bool plan_end(const struct plan *plan, struct error *error);
void plan_free(struct plan *plan);

uint32_t plan_add_path(struct plan *plan, const char *path);

static inline const char *plan_path(const struct plan *plan, uint32_t path)
{
    return (const char *)plan->paths.data + path;
}

/* A thread's block of steps, from 0 to its `block_count`. Gives their number, or -1. */
int plan_read_block(const struct plan *plan, const struct planned_thread *thread, size_t block,
                    struct io_step steps[BLOCK_STEPS]);

static inline bool comes_after(const struct lifetime *later, const struct lifetime *earlier)
{
    return later->time.start >= earlier->time.end && later->turns.start >= earlier->turns.end;
}
