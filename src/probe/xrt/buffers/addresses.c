#include "probe/xrt/buffers/addresses.h"

#include "probe/xrt/buffers/mapped.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"
#include "probe/xrt/runs/arguments.h"
#include "probe/xrt/runs/packets.h"

#define AIE_WINDOW 0x80000000ULL        /* where the NPU's array sees the host's memory */
#define ADDRESS_MASK ((1ULL << 48) - 1) /* a DMA descriptor has other fields above these bits */
#define LOWEST_TELLING (1ULL << 40)     /* a number near such an address is hardly data */
#define FARTHEST_WINDOW (1ULL << 33)    /* of those that are inferred from stored addresses */

enum {
    LOWEST_ADDRESS = 1 << 26, /* the NPU's heap; anything less may as well be a count */
    MOST_WINDOWS = 8,
    MOST_STORED_STRAYS = 32,
    ROUND_WINDOW_BITS = 24,
    MOST_DEAD_RANGES = 1 << 12,
    LARGEST_SEARCHED = 16 << 20, /* instructions and tables are not larger; weights are */
};

static struct {
    struct spans ranges, dead_ranges; /* the ids of buffers, by their addresses */
    size_t dead_count;
    struct range hull;
    uint64_t windows[MOST_WINDOWS]; /* the constants, the one last used first */
    size_t window_count;
} known;

struct target {
    struct object *buffer; /* NULL for none */
    uint64_t offset, window;
};

void addresses_forget_all(void)
{
    known = (__typeof__(known)){.ranges.value_size = sizeof(uint64_t),
                                .dead_ranges.value_size = sizeof(uint64_t),
                                .windows = {0, AIE_WINDOW},
                                .window_count = 2};
}

static struct range addresses_of(const struct object *buffer)
{
    return range_at(buffer->buffer.address, range_size(buffer->buffer.range));
}

/* Where buffers share an address, the program most likely means the one it asked about last. */
void addresses_add(struct object *buffer, uint64_t address)
{
    buffer->buffer.address = address;
    buffer->buffer.gave_address = true;
    struct range range = addresses_of(buffer);
    xrt_require(spans_set(&known.ranges, range, &buffer->id));
    known.hull.start = known.hull.end ? min_u64(known.hull.start, range.start) : range.start;
    known.hull.end = max_u64(known.hull.end, range.end);
}

void addresses_forget(const struct object *buffer)
{
    forget_range(&known.ranges, addresses_of(buffer), buffer->id);
    if (++known.dead_count % MOST_DEAD_RANGES == 0)
        spans_free(&known.dead_ranges);
    known.dead_ranges.value_size = sizeof(uint64_t);
    xrt_require(spans_set(&known.dead_ranges, addresses_of(buffer), &buffer->id));
}

static uint64_t id_at(const struct spans *ranges, uint64_t address)
{
    struct range rest = range_at(address, 1);
    struct span found;
    return spans_next(ranges, &rest, &found) && found.value ? *(const uint64_t *)found.value : 0;
}

static struct target target_through(uint64_t value, uint64_t window)
{
    struct object *buffer = object_by_id(id_at(&known.ranges, value - window));
    if (!buffer || xrt->edge->has_died(buffer->watched))
        return (struct target){0};
    return (struct target){buffer, value - window - buffer->buffer.address, window};
}

/* With gigabytes of buffers a value can lead into two, but hardly to the start of both. */
static struct target target_of(uint64_t value)
{
    struct target best = {0};
    for (size_t i = 0; i < known.window_count && (!best.buffer || best.offset); i++) {
        struct target target = target_through(value, known.windows[i]);
        if (target.buffer && (!best.buffer || !target.offset))
            best = target;
    }
    return best;
}

static void prefer_window(uint64_t window)
{
    size_t place = 0;
    while (place < known.window_count && known.windows[place] != window)
        place++;
    known.window_count = min_u64(max_u64(known.window_count, place + 1), MOST_WINDOWS);
    memmove(known.windows + 1, known.windows, min_u64(place, MOST_WINDOWS - 1) * sizeof window);
    known.windows[0] = window;
}

static void bind_target(const struct call *call, struct object *run, struct target target,
                        uint64_t mode)
{
    prefer_window(target.window);
    run_set_buffer(call, run, target.buffer, target.offset, target.window,
                   mode | ARGUMENT_IS_ADDRESS);
}

/* Where the NPU shares the process's address space, a mapping's address is the device's too. */
static struct target target_of_mapping(uint64_t value)
{
    const struct memory *memory = memory_at((const void *)value);
    struct object *buffer = memory ? object_by_id(memory->id) : NULL;
    struct handle held = buffer ? xrt->edge->hold(buffer->watched) : (struct handle){0};
    bool is_same = held.impl && xrt_ask(XRT_BUFFER_ADDRESS, held) == (word)memory->host;
    xrt->edge->release(held);
    return is_same ? (struct target){buffer, value - (word)memory->host, 0} : (struct target){0};
}

/* An address in a window that is yet to be inferred may happen to be one of the process's too. */
static uint64_t stray_mode(uint64_t value)
{
    bool is_pointer = value > UINT32_MAX && is_mapped((const void *)value, 1);
    return ARGUMENT_IS_STRAY_ADDRESS | (is_pointer ? ARGUMENT_IS_HOST_POINTER : 0);
}

/* Memory banks can start at 0, so a true scalar is an address only if it is too large for a size.
 */
bool addresses_bind_scalar(const struct call *call, struct object *run, uint64_t *mode)
{
    struct cursor bytes = cursor_over(call->data, call->size);
    uint64_t value = cursor_uint(&bytes, sizeof value);
    const struct parameter *parameter = run_parameter(run, call->number);
    bool takes_buffer = parameter && is_buffer_parameter(parameter);
    if (call->size == sizeof(struct handle) &&
        object_find((struct handle){.impl = (void *)value}, EVENT_BUFFER))
        *mode |= ARGUMENT_IS_BUFFER_OBJECT;
    if (call->size != sizeof value || (!takes_buffer && value <= UINT32_MAX))
        return false;
    struct target target = target_of(value);
    target = target.buffer ? target : target_of_mapping(value);
    if (target.buffer)
        bind_target(call, run, target, *mode);
    else if (memory_at((const void *)value))
        *mode |= ARGUMENT_IS_HOST_POINTER;
    else if (takes_buffer && value >= LOWEST_ADDRESS)
        *mode |= stray_mode(value);
    return target.buffer;
}

/* How much speaks for a window: two points for each buffer to whose start it leads, and three for
 * being round. 0 if it leaves one of the addresses stray. */
static unsigned score_of(uint64_t window, const struct ids *strays)
{
    unsigned score = window % (1 << ROUND_WINDOW_BITS) == 0 ? 3 : 0;
    for (size_t i = 0; i < strays->count; i++) {
        struct target target = target_through(strays->items[i], window);
        bool is_new = strays->items[i] != 0;
        if (is_new && !target.buffer)
            return 0;
        for (size_t k = 0; is_new && k < i; k++)
            is_new = strays->items[k] != strays->items[i];
        score += is_new && !target.offset ? 2 : 0;
    }
    return score;
}

/* One address always fits one buffer, so it takes more than that, and no equal rival. */
static bool infer_window(const struct ids *strays, uint64_t *window)
{
    unsigned best = 2;
    bool is_sure = false;
    for (size_t i = 0; i < strays->count; i++) {
        uint64_t value = strays->items[i];
        struct range rest = value ? known.hull : (struct range){0};
        /* The address of a buffer that has died is just that. */
        if (value && (id_at(&known.dead_ranges, value) || id_at(&known.ranges, value)))
            return false;
        for (struct span piece; spans_next(&known.ranges, &rest, &piece);) {
            uint64_t candidate = value - piece.range.start;
            unsigned score = piece.value ? score_of(candidate, strays) : 0;
            if (score < best || (score == best && candidate == *window))
                continue;
            is_sure = score > best;
            best = score;
            *window = candidate;
        }
    }
    return is_sure;
}

void addresses_resolve_strays(const struct call *call, struct object *work)
{
    struct ids runs = runs_of(work);
    for (size_t i = 0; known.hull.end && i < runs.count; i++) {
        struct object *run = object_by_id(runs.items[i]);
        uint64_t window = 0;
        if (!run || run->work.strays.count == 0)
            continue;
        struct ids *strays = &run->work.strays;
        bool is_inferred = infer_window(strays, &window);
        for (struct call setting = {.hook = call->hook};
             is_inferred && setting.number < strays->count; setting.number++)
            if (strays->items[setting.number])
                bind_target(&setting, run, target_through(strays->items[setting.number], window),
                            0);
        strays->count = 0;
    }
}

static bool is_near_buffers(uint64_t value)
{
    bool is_near = false;
    for (size_t i = 0; i < known.window_count; i++)
        is_near |= value - known.windows[i] - known.hull.start < range_size(known.hull);
    return is_near;
}

/* Data can be any number, so a low address counts only if it is just what the program was told. */
static bool take_pointer(struct object *holder, uint64_t position, uint64_t stored, uint64_t cause)
{
    struct target target = target_of(stored & ADDRESS_MASK);
    uint64_t address = target.buffer ? target.buffer->buffer.address : 0;
    if (address < LOWEST_ADDRESS || (address <= UINT32_MAX && target.offset))
        return false;
    struct range place = range_at(position, POINTER_SIZE);
    struct event event = buffer_event(holder, EVENT_ADDRESS, place, cause & DATA_CAUSE_MASK);
    event.other = event.object;
    event.object = target.buffer->id;
    event.value = stored - address;
    log_event(event, NULL, 0);
    return xrt_require(spans_set(&holder->buffer.memory->pointers, place, &target.buffer->id));
}

static bool is_within_some_window(uint64_t value)
{
    return value >= LOWEST_TELLING && value + FARTHEST_WINDOW > known.hull.start &&
           value < known.hull.end + FARTHEST_WINDOW;
}

/* Takes the addresses that a known window explains, and lists the numbers that a new one might. A
 * full list is of no use. */
static void search(struct object *buffer, struct range range, uint64_t cause, struct ids *strays)
{
    for (uint64_t at = range.start; at + POINTER_SIZE <= range.end; at += sizeof(uint32_t)) {
        uint64_t stored;
        memcpy(&stored, buffer->buffer.memory->host + at, sizeof stored);
        uint64_t value = stored & ADDRESS_MASK;
        if (is_near_buffers(value) && take_pointer(buffer, at, stored, cause))
            at += sizeof(uint32_t);
        else if (is_within_some_window(value) && strays->count < strays->capacity)
            strays->items[strays->count++] = value;
    }
}

void addresses_find_pointers(struct object *buffer, struct range range, uint64_t cause)
{
    struct memory *memory = buffer->buffer.memory;
    if (!known.hull.end || !memory->host || memory->size > LARGEST_SEARCHED)
        return;
    if (memory->pointers.root)
        xrt_require(spans_set(&memory->pointers, range, NULL));
    if (memory->is_user_memory && !is_mapped(memory->host, memory->size))
        return;
    /* The host may have changed only some bytes of one. */
    uint64_t lowest = min_u64(range.start, buffer->buffer.range.start);
    range.start = max_u64(range_size((struct range){POINTER_SIZE - 1, range.start}), lowest);
    range.start += -range.start % sizeof(uint32_t);
    range.end = min_u64(range.end + POINTER_SIZE - 1, memory->size);

    struct ids strays = {(uint64_t[MOST_STORED_STRAYS]){0}, .capacity = MOST_STORED_STRAYS};
    uint64_t window = 0;
    search(buffer, range, cause, &strays);
    if (strays.count < strays.capacity && infer_window(&strays, &window)) {
        prefer_window(window);
        search(buffer, range, cause, &(struct ids){0});
    }
}
