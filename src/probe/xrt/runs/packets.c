/* XRT submits a runlist as chains of up to 24 runs, each with a packet of its own. The driver gives
 * a state only to those, and no function of XRT's leads to them. So they are found in the list's
 * object, which has three vectors in a row whose sizes follow from the number of runs: the runs,
 * their packets' buffers, and the chains. Nothing is followed until all three sizes are right. */
#include "probe/xrt/runs/packets.h"

#include "probe/xrt/buffers/mapped.h"

enum {
    RUNS_PER_CHAIN = 24,
    OPCODE_CHAIN = 19,
    CHAIN_COUNT_WORD = 1,
    CHAIN_ERROR_WORD = 3,
    FARTHEST_VECTORS = 512,
};

struct chain {
    void *buffer;
    const uint32_t *packet;
};

struct list_vectors {
    struct {
        const struct handle *first, *end, *limit;
    } runs;
    struct {
        void *const *first, *const *end, *const *limit;
    } buffers;
    struct {
        const struct chain *first, *end, *limit;
    } chains;
};

static size_t count_chains(size_t run_count)
{
    return (run_count + RUNS_PER_CHAIN - 1) / RUNS_PER_CHAIN;
}

static bool spans_bytes(const void *first, const void *end, size_t size)
{
    return (uintptr_t)end - (uintptr_t)first == size;
}

static bool fits(const struct list_vectors *list, struct ids runs)
{
    const struct object *first = object_by_id(runs.items[0]);
    if (!first ||
        !spans_bytes(list->runs.first, list->runs.end, runs.count * sizeof(struct handle)) ||
        !spans_bytes(list->buffers.first, list->buffers.end, runs.count * sizeof(void *)) ||
        !spans_bytes(list->chains.first, list->chains.end,
                     count_chains(runs.count) * sizeof(struct chain)) ||
        list->runs.first->impl != first->watched.impl)
        return false;
    const uint32_t *packet = list->chains.first->packet;
    return (__atomic_load_n(packet, __ATOMIC_RELAXED) >> 23 & 0x1f) == OPCODE_CHAIN &&
           packet[CHAIN_COUNT_WORD] == min_u64(runs.count, RUNS_PER_CHAIN);
}

/* NULL if this XRT keeps them in some other way. */
static const struct chain *find_chains(const uint8_t *list, struct ids runs)
{
    static size_t offset;
    static bool is_searched;
    for (size_t at = 0; !is_searched && at < FARTHEST_VECTORS; at += sizeof(void *)) {
        if (!is_mapped(list + at, sizeof(struct list_vectors)))
            break;
        is_searched = fits((const void *)(list + at), runs);
        offset = is_searched ? at : 0;
    }
    is_searched = true;
    const struct list_vectors *vectors = (const void *)(list + offset);
    return offset && fits(vectors, runs) ? vectors->chains.first : NULL;
}

/* Takes the health data too, if there is `scratch`. */
static uint32_t read_run(uint64_t id, uint8_t *scratch)
{
    const struct object *run = object_by_id(id);
    struct handle held = run ? xrt->edge->hold(run->watched) : (struct handle){0};
    const uint32_t *packet = held.impl ? (uint32_t *)xrt_ask(XRT_RUN_PACKET, held) : NULL;
    uint32_t state = packet ? packet_state(packet) : STATE_UNFINISHED;
    if (packet && scratch)
        memcpy(scratch, packet + 1, HEALTH_SIZE);
    xrt->edge->release(held);
    return packet && state_is_final(state) ? state : STATE_UNFINISHED;
}

/* Later chains run even after one has failed. Gives the first run of the one that did. */
static size_t peek_at_chains(const struct chain *chains, size_t run_count, struct outcome *outcome)
{
    size_t count = count_chains(run_count);
    if (!state_is_final(packet_state(chains[count - 1].packet))) {
        outcome->state = STATE_UNFINISHED;
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t state = packet_state(chains[i].packet);
        outcome->state = state_is_final(state) ? state : STATE_UNFINISHED;
        if (state != STATE_COMPLETED) {
            outcome->failed_run =
                min_u64(i * RUNS_PER_CHAIN + chains[i].packet[CHAIN_ERROR_WORD], run_count - 1);
            return i * RUNS_PER_CHAIN;
        }
    }
    return 0;
}

/* Once the program has waited for a list, XRT has marked the run that failed. */
static size_t peek_at_runs(struct ids runs, struct outcome *outcome)
{
    for (size_t i = 0; i < runs.count; i++) {
        uint32_t state = read_run(runs.items[i], NULL);
        outcome->state = state == STATE_COMPLETED ? outcome->state : state;
        if (state && state != STATE_COMPLETED) {
            outcome->failed_run = i;
            return i / RUNS_PER_CHAIN * RUNS_PER_CHAIN;
        }
    }
    return 0;
}

/* On a timeout the driver leaves the context's health in the first packet of the chain. */
void packets_peek(struct object *work, struct outcome *outcome)
{
    struct ids runs = runs_of(work);
    struct handle list = work->kind == EVENT_RUNLIST && runs.count ? xrt->edge->hold(work->watched)
                                                                   : (struct handle){0};
    const struct chain *chains = list.impl ? find_chains(list.impl, runs) : NULL;
    outcome->state = STATE_COMPLETED;
    outcome->failed_run = 0;
    size_t first =
        chains ? peek_at_chains(chains, runs.count, outcome) : peek_at_runs(runs, outcome);
    outcome->has_health = outcome->state == STATE_TIMED_OUT;
    if (outcome->has_health) {
        memset(outcome->health, 0, HEALTH_SIZE);
        read_run(runs.items[first], outcome->health);
    }
    xrt->edge->release(list);
}

bool packet_holds_address(struct handle run, uint64_t address)
{
    const uint32_t *packet = (uint32_t *)xrt_ask(XRT_RUN_PACKET, run);
    return !packet ||
           memmem(packet + 1, (packet[0] >> 12 & 0x7ff) * sizeof *packet, &address, sizeof address);
}
