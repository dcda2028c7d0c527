#include "probe/stacks/stacks.h"

#include "base/os/rawio.h"
#include "probe/core/core.h"
#include "probe/stacks/python.h"

enum {
    LANE_SIZE = 64 << 10,
};

struct known_stack {
    struct trie_node node;
    uint32_t number, declared_in;
};

/* These change inside the probe. */
static struct trie known_stacks;
static uint32_t stack_count, frame_count, lane_epoch;
static struct lane *lane;

void stack_take(struct taken_stack *stack, struct registers from)
{
    bool is_in_handler = unwind(from, &stack->frames);
    stack->has_python = !is_in_handler && python_weave(&stack->frames);
}

void stack_release(const struct taken_stack *stack)
{
    if (stack->has_python)
        python_finish_reading();
}

static bool add_row(struct spool *spool, const uint64_t fields[STACK_ROW_WIDTH], const void *tail,
                    size_t size)
{
    struct error ignored; /* the call then has no site, which readers show */
    if (!lane || lane_epoch != probe_epoch())
        lane = spool_add_lane(spool, CHUNK_STACKS, STACK_ROW_WIDTH, LANE_SIZE, &ignored);
    lane_epoch = probe_epoch();
    struct staged_row *row = lane ? spool_reserve(spool, lane, size, &ignored) : NULL;
    if (!row)
        return false;
    memcpy(mempcpy(row->fields, fields, STACK_ROW_WIDTH * sizeof *fields), tail, size);
    lane_commit(lane, size);
    return true;
}

static size_t write_path(const struct loaded_module *module, char path[PYTHON_TEXTS_SIZE])
{
    _Static_assert(PYTHON_TEXTS_SIZE >= 2 * PATH_MAX, "");
    const char *name = module->info.dlpi_name;
    long length = !*name ? KERNEL(readlinkat, AT_FDCWD, (uintptr_t) "/proc/self/exe",
                                  (uintptr_t)path, PATH_MAX)
                  : *name != '/' && strchr(name, '/') ? KERNEL(getcwd, (uintptr_t)path, PATH_MAX)
                                                      : 0;
    length = length > 0 ? length : 0;
    if (*name && length)
        path[length - 1] = '/';
    return (size_t)((char *)mempcpy(path + length, name, strnlen(name, PATH_MAX)) - path);
}

static bool declare_frame(const struct listed_frame *listed, struct spool *spool)
{
    struct stack_frame *frame = listed->frame;
    const struct loaded_module *module = frame->module;
    if (frame->declared_in == probe_epoch())
        return true;
    if (!frame->number)
        __atomic_store_n(&frame->number, ++frame_count, __ATOMIC_RELAXED);
    char tail[PYTHON_TEXTS_SIZE];
    uint64_t fields[STACK_ROW_WIDTH] = {ROW_OF_PYTHON, frame->number};
    size_t size =
        module ? write_path(module, tail) : python_describe(listed, tail, &fields[STACK_ROW_PLACE]);
    if (module) {
        fields[STACK_ROW_KIND] = *module->info.dlpi_name ? ROW_OF_LIBRARY : ROW_OF_PROGRAM;
        fields[STACK_ROW_MODULE] = identity_at_path(module->identity, tail, size);
        fields[STACK_ROW_PLACE] = frame->address - module->info.dlpi_addr;
    }
    frame->declared_in = add_row(spool, fields, tail, size) ? probe_epoch() : 0;
    return frame->declared_in;
}

static bool declare_stack(const struct frame_list *frames, uint32_t number, struct spool *spool)
{
    uint8_t tail[DEEPEST_STACK * VARINT_MAX_SIZE], *end = tail;
    for (size_t i = 0; i < frames->count; i++) {
        if (!declare_frame(&frames->items[i], spool))
            return false;
        end = put_varint(end, frames->items[i].frame->number);
    }
    return add_row(spool, (const uint64_t[STACK_ROW_WIDTH]){ROW_OF_STACK, number}, tail,
                   (size_t)(end - tail));
}

uint16_t stack_declare(const struct taken_stack *stack, struct spool *spool)
{
    const struct frame_list *frames = &stack->frames;
    const struct stack_frame *identities[DEEPEST_STACK];
    if (frames->count == 0 || !probe_epoch())
        return 0;
    for (size_t i = 0; i < frames->count; i++)
        identities[i] = frames->items[i].frame;
    uint64_t key = checksum_of(identities, frames->count * sizeof(void *));
    struct known_stack *known = stack_count < MOST_STACKS
                                    ? trie_get(&known_stacks, key, sizeof *known)
                                    : trie_find(&known_stacks, key);
    if (!known) {
        probe_gap("a process had too many different stacks, so its later call sites are missing");
        return 0;
    }
    known->number = known->number ?: ++stack_count;
    if (known->declared_in != probe_epoch() && !declare_stack(frames, known->number, spool))
        return 0;
    known->declared_in = probe_epoch();
    return (uint16_t)known->number;
}
