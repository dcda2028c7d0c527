#include "replay/storage/play/gates.h"

#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/os/rawio.h"

#include <linux/futex.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum note_kind {
    NOTE_SIGNAL,
    NOTE_WAIT,
    NOTE_OPEN,
    NOTE_DISMISSAL,
};

enum {
    /* Between two looks at the network. */
    SHORTEST_NAP = 20 * 1000,
    LONGEST_NAP = 1000 * 1000,
};

void *shared_alloc(size_t size)
{
    void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_memory(memory != MAP_FAILED);
    return memory;
}

void shared_free(void *memory, size_t size)
{
    munmap(memory, size + 1);
}

bool gates_begin(struct gates *gates, const struct plan *plan, struct error *error)
{
    if (pipe2(gates->pipe, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    gates->plan = plan;
    gates->counts = shared_alloc(plan->gate_count * sizeof *gates->counts);
    return true;
}

void gates_end(struct gates *gates)
{
    close(gates->pipe[0]);
    close(gates->pipe[1]);
    shared_free((void *)gates->counts, gates->plan->gate_count * sizeof *gates->counts);
}

static void tell_relay(const struct gates *gates, enum note_kind kind, uint32_t gate)
{
    const struct host_note note = {kind, gate, gates->plan->host};
    invariant(write(gates->pipe[1], &note, sizeof note) == sizeof note);
}

static void add_signals(const struct gates *gates, uint32_t gate, uint32_t count)
{
    if (atomic_fetch_add(&gates->counts[gate], count) + count == gates->plan->gates[gate].needed)
        KERNEL(futex, (uintptr_t)&gates->counts[gate], FUTEX_WAKE, INT32_MAX);
}

void gate_signal(const struct gates *gates, uint32_t gate)
{
    if (gates->plan->gates[gate].host == SEVERAL_HOSTS)
        tell_relay(gates, NOTE_SIGNAL, gate);
    else
        add_signals(gates, gate, 1);
}

void gate_wait(const struct gates *gates, uint32_t gate)
{
    const struct gate *planned = &gates->plan->gates[gate];
    if (planned->host == SEVERAL_HOSTS && gates->counts[gate] < planned->needed)
        tell_relay(gates, NOTE_WAIT, gate);
    for (uint32_t count; (count = gates->counts[gate]) < planned->needed;)
        KERNEL(futex, (uintptr_t)&gates->counts[gate], FUTEX_WAIT, count);
}

void gates_dismiss_relay(const struct gates *gates)
{
    tell_relay(gates, NOTE_DISMISSAL, 0);
}

/* Each gate has a thread that waits for it, and each host asks only once. So no note is under way
 * once all players have ended. */
struct relay {
    const struct gates *gates;
    const struct hosts *hosts;
    struct relayed_gate {
        uint32_t signals;
        bool is_asked_for;
        uint32_t *waiting_hosts;
        size_t waiting_count;
    } * relayed;
};

static void take_note(struct relay *relay, struct host_note note);

static void deliver(struct relay *relay, uint32_t host, struct host_note note)
{
    if (host == relay->hosts->own)
        take_note(relay, note);
    else
        hosts_send_note(host, note);
}

static void take_note(struct relay *relay, struct host_note note)
{
    struct relayed_gate *gate = &relay->relayed[note.subject];
    uint32_t needed = relay->gates->plan->gates[note.subject].needed;
    if (note.kind == NOTE_OPEN) {
        add_signals(relay->gates, note.subject, needed);
        return;
    }
    if (note.kind == NOTE_WAIT)
        *APPEND(gate->waiting_hosts, gate->waiting_count) = note.sender;
    if ((gate->signals += note.kind == NOTE_SIGNAL) < needed)
        return;
    while (gate->waiting_count > 0)
        deliver(relay, gate->waiting_hosts[--gate->waiting_count],
                (struct host_note){NOTE_OPEN, note.subject, relay->hosts->own});
    free(gate->waiting_hosts);
    gate->waiting_hosts = NULL;
}

static void pass_on(struct relay *relay, struct host_note note)
{
    struct relayed_gate *gate = &relay->relayed[note.subject];
    if (note.kind == NOTE_WAIT && gate->is_asked_for)
        return;
    gate->is_asked_for |= note.kind == NOTE_WAIT;
    deliver(relay, note.subject % relay->hosts->count, note);
}

void gates_relay(const struct gates *gates, const struct hosts *hosts)
{
    struct relay relay = {gates, hosts, xcalloc(gates->plan->gate_count, sizeof *relay.relayed)};
    struct meeting meeting = {0};
    struct host_note note;
    bool is_dismissed = false;
    for (uint64_t nap = SHORTEST_NAP; !is_dismissed || !hosts_have_met(&meeting);
         nap = min_u64(nap + nap / 4, LONGEST_NAP)) {
        for (; hosts_take_note(&note); nap = SHORTEST_NAP)
            take_note(&relay, note);
        if (ppoll(&(struct pollfd){gates->pipe[0], POLLIN, 0}, 1, &(struct timespec){0, (long)nap},
                  NULL) < 1 ||
            read(gates->pipe[0], &note, sizeof note) != sizeof note)
            continue;
        nap = SHORTEST_NAP;
        if (note.kind == NOTE_DISMISSAL)
            is_dismissed = true;
        else
            pass_on(&relay, note);
    }
    free(relay.relayed);
}
