/* All that the probe needs to record a made-up API: one table, and its wrappers. CONTRIBUTING.md
 * takes this file as its example. */
#include "probe/loader/binding.h"
#include "probe/storage/apis.h"
#include "probe/storage/operation.h"
#include "probe/storage/paths.h"
#include "storage/record/counter_table.h"

#include <fcntl.h>

enum tape_variant {
    TAPE_REWINDS = 1,
    TAPE_SKIPS,
};

// clang-format off
static const struct counter counters[] = {
    CALL_NAMED(TAPE_REWINDS, OP_SEEK), CALL_NAMED(TAPE_SKIPS, OP_SEEK),
    OPENS("TAPE_MOUNTS"), CALLS("TAPE_READS", OP_READ), CALLS("TAPE_WRITES", OP_WRITE),
    BYTES("TAPE"), SIZES("TAPE_SIZE_WRITE", OP_WRITE), COMMON_SIZES("TAPE"),
    RANKS("TAPE"), TIMES("TAPE"), RANK_TIMES("TAPE"),
};
// clang-format on

DEFINE_API(tape, "TAPE", LAYER_LIBRARY, counters);
LIBRARY_MARKER(tape_mount);

enum {
    DRIVES = 4,
};

static struct io_file *mounted[DRIVES];

static long observe(const struct libc_call *call, word drive, enum op_kind kind,
                    enum tape_variant variant)
{
    struct op op = op_begin(call->real, api_number(&tape), kind);
    long result = invoke(call);
    op_end(&op, result < 0);
    op.variant = variant;
    op.handle = handle_of_fd((int)drive);
    op.length = is_transfer(&op) ? (uint64_t)result : 0;
    io_log(mounted[(int)drive], &op);
    return result;
}

static long mount(const struct libc_call *call, word drive, word path)
{
    mounted[(int)drive] = file_hold(file_at(AT_FDCWD, (const char *)path));
    return observe(call, drive, OP_OPEN, 0);
}

// clang-format off
WRAP_BOUND(tape_mount,  mount(call, a, b))
WRAP_BOUND(tape_read,   observe(call, a, OP_READ, 0))
WRAP_BOUND(tape_write,  observe(call, a, OP_WRITE, 0))
WRAP_BOUND(tape_rewind, observe(call, a, OP_SEEK, TAPE_REWINDS))
WRAP_BOUND(tape_skip,   observe(call, a, OP_SEEK, TAPE_SKIPS))
// clang-format on
