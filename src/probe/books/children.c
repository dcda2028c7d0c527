#include "probe/books/children.h"

#include "base/os/checkers.h"
#include "base/os/rawio.h"
#include "base/text/digits.h"
#include "probe/books/meters.h"
#include "probe/core/core.h"

#include <sys/mman.h>

enum {
    SLOTS = 32,
    NAME_SIZE = 28,
};

struct child_slot {
    _Atomic pid_t pid; /* 0 in an empty one */
    char name[NAME_SIZE];
};

static struct child_slot *_Atomic slots, *own_slot; /* the latter is among the parent's */
static __thread struct child_slot *slot_of_next_child;

static void note_start(pid_t pid, enum child_fate fate, const char *name)
{
    char text[NAME_SIZE + 32];
    char *end = put_count(stpcpy(put_count(text, (uint32_t)pid), " "), fate);
    *(char *)mempcpy(stpcpy(end, " "), name, strnlen(name, NAME_SIZE - 1)) = 0;
    probe_note(NOTE_STARTED, text);
}

static void empty(struct child_slot *slot)
{
    pid_t pid = slot->pid ? atomic_exchange(&slot->pid, 0) : 0;
    if (pid)
        note_start(pid, CHILD_IS_EXPECTED, slot->name);
}

static struct child_slot *take_slot(void)
{
    static atomic_uint turn;
    size_t size = SLOTS * sizeof *slots;
    if (!slots) {
        long page = KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
        if (page < 0)
            return NULL;
        checkers_ignore_races((void *)page, size);
        if (!atomic_compare_exchange_strong(&slots, &(struct child_slot *){NULL}, (void *)page))
            raw_unmap((void *)page, size);
    }
    struct child_slot *slot = &slots[turn++ % SLOTS];
    empty(slot);
    return slot;
}

static struct child_slot *fill(struct child_slot *slot, pid_t pid, const char *name)
{
    if (slot) {
        *(char *)mempcpy(slot->name, name, strnlen(name, NAME_SIZE - 1)) = 0;
        slot->pid = pid;
    }
    return slot;
}

static void report_silence(void)
{
    fill(own_slot, getpid(), program_invocation_short_name);
}

/* The parent gets a stream, without which nobody could tell whose child this is. */
void children_before_fork(void)
{
    if (!probe_begin())
        return;
    meter_add(METER_FORKS, 1);
    probe_on_silence = report_silence;
    slot_of_next_child = take_slot();
}

void children_after_fork(bool is_in_child)
{
    if (is_in_child) {
        own_slot = slot_of_next_child;
        slots = NULL;
    }
    slot_of_next_child = NULL;
}

struct child_slot *children_expect(pid_t pid, enum child_fate fate, const char *program)
{
    const char *name = basename(program);
    if (!probe_epoch() && pid && (fate == CHILD_IS_EXPECTED || !probe_begin()))
        return fate == CHILD_IS_EXPECTED && pid == getpid() ? fill(own_slot, pid, name) : NULL;
    /* A note of the process's own exec counts only if its stream ends so. */
    const struct spool_header *header = probe_header();
    if (pid && fate == CHILD_IS_EXPECTED && header && pid != header->pid)
        return fill(take_slot(), pid, name);
    note_start(pid, fate, name);
    return NULL;
}

void children_retract(struct child_slot *slot)
{
    if (slot)
        slot->pid = 0;
}

void children_note_all(void)
{
    for (size_t i = 0; slots && i < SLOTS; i++)
        empty(&slots[i]);
}
