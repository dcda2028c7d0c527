#include "probe/posix/mapping_table.h"

#include "probe/core/spin.h"

#include <pthread.h>
#include <string.h>

enum {
    FEW_MAPPINGS = 64,
    MOST_MAPPINGS = 1 << 16, /* as many as the kernel allows by default */
};

/* From the highest address down, which is the order in which the kernel gives them out. */
static struct mapping few[FEW_MAPPINGS], *table = few;
static struct spin lock;
atomic_size_t mapping_count;

/* The first that starts below `address`. */
static size_t position_below(uint64_t address)
{
    size_t low = 0, high = mapping_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table[middle].memory.start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool make_room(void)
{
    int saved_errno = errno;
    struct mapping *larger = table == few && mapping_count == FEW_MAPPINGS
                                 ? raw_map(-1, 0, MOST_MAPPINGS * sizeof *table)
                                 : NULL;
    errno = saved_errno;
    table = larger ? memcpy(larger, few, sizeof few) : table;
    return mapping_count < (table == few ? FEW_MAPPINGS : MOST_MAPPINGS);
}

bool mapping_table_add(const struct mapping *mapping)
{
    if (!spin_take(&lock))
        return false;
    bool has_room = make_room();
    if (has_room) {
        size_t at = position_below(mapping->memory.start);
        memmove(&table[at + 1], &table[at], (mapping_count++ - at) * sizeof *table);
        table[at] = *mapping;
    }
    spin_release(&lock);
    return has_room;
}

bool mapping_table_find(struct range memory, bool removes, struct mapping *found)
{
    if (!mapping_count || range_is_empty(memory) || !spin_take(&lock))
        return false;
    size_t at = position_below(memory.end);
    if (memory.start == 0 && at < mapping_count) /* of many, the last is the quickest to remove */
        at = mapping_count - 1;
    bool is_found = at < mapping_count && table[at].memory.end > memory.start;
    if (is_found)
        *found = table[at];
    if (is_found && removes)
        memmove(&table[at], &table[at + 1], (--mapping_count - at) * sizeof *table);
    spin_release(&lock);
    return is_found;
}

/* Another thread may have been changing the table. */
static void recover_in_child(void)
{
    if (lock.holder && lock.holder != &errno) {
        mapping_count = 0;
        spin_release(&lock);
    }
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, recover_in_child);
}
