#include "probe/storage/name_cache.h"

#include "base/macros.h"
#include "probe/core/arena.h"

#include <limits.h>
#include <string.h>

enum {
    ALWAYS_KEPT = 16384,
    CHOICES = 4, /* the trie grows this deep, and then has 21,760 files */
    BEING_REPLACED = INT_MIN / 2,
    NAME_GRAIN = 16,
};

static struct trie files;
static atomic_uint latest_number;
static __thread struct io_file *_Atomic recent[8];

uint32_t file_take_number(void)
{
    uint32_t number = ++latest_number;
    return number ?: ++latest_number;
}

struct io_file *file_hold(struct io_file *file)
{
    if (file && file->capacity)
        file->holders++;
    return file;
}

static struct io_file *hold_for_call(struct io_file *held)
{
    static __thread unsigned turn;
    struct io_file *oldest = atomic_exchange(&recent[turn++ % COUNT_OF(recent)], held);
    if (oldest)
        oldest->holders--;
    return held;
}

void file_release(struct io_file *file)
{
    if (file && file->capacity)
        hold_for_call(file);
}

void files_release_threads_own(void)
{
    for (size_t i = 0; i < COUNT_OF(recent); i++)
        hold_for_call(NULL);
}

static void note_use(struct io_file *file)
{
    atomic_store_explicit(&file->used_at, latest_number, memory_order_relaxed);
}

static struct io_file *file_along(struct trie_walk *walk)
{
    return (struct io_file *)trie_step(walk);
}

struct io_file *name_cache_find(uint64_t id)
{
    struct trie_walk walk = trie_walk_to(&files, id);
    for (struct io_file *file; (file = file_along(&walk));) {
        if (file->node.key != id)
            continue;
        if (file->holders++ >= 0 && file->node.key == id) {
            note_use(file);
            return hold_for_call(file);
        }
        file->holders--;
    }
    return NULL;
}

/* Any node on the way to a key may take that key. */
static struct io_file *take_unused(uint64_t id)
{
    struct trie_walk walk = trie_walk_to(&files, id);
    struct io_file *oldest = NULL;
    uint32_t now = latest_number;
    size_t depth = 0;
    for (struct io_file *file; now > ALWAYS_KEPT && (file = file_along(&walk)); depth++)
        if (file->holders == 0 && (!oldest || now - file->used_at > now - oldest->used_at))
            oldest = file;
    return depth >= CHOICES && oldest &&
                   atomic_compare_exchange_strong(&oldest->holders, &(int){0}, BEING_REPLACED)
               ? oldest
               : NULL;
}

static void give_name(struct io_file *file, uint64_t id, const char *name, size_t length,
                      uint8_t unwanted_apis)
{
    memcpy(file->name, name, length + 1);
    __atomic_store_n(&file->number, file_take_number(), __ATOMIC_RELAXED);
    atomic_store_explicit(&file->announced_in, 0, memory_order_relaxed);
    atomic_store_explicit(&file->named_by, 0, memory_order_relaxed);
    atomic_store_explicit(&file->node.key, id, memory_order_relaxed);
    file->block_size = file->volume = 0;
    file->inode = file->birth = 0;
    file->unwanted_apis = unwanted_apis;
    file->has_no_offset = file->has_growing_layout = false;
    note_use(file);
}

static struct io_file *replace(struct io_file *file, uint64_t id, const char *name, size_t length,
                               uint8_t unwanted_apis)
{
    char *longer = length < file->capacity ? NULL : arena_take(2 * length);
    if (longer) {
        file->name = longer;
        file->capacity = 2 * length;
    }
    bool fits = length < file->capacity;
    if (fits)
        give_name(file, id, name, length, unwanted_apis);
    file->holders += fits - BEING_REPLACED;
    return fits ? hold_for_call(file) : NULL;
}

struct io_file *name_cache_add(uint64_t id, const char *name, size_t length, uint8_t unwanted_apis)
{
    struct io_file *file = take_unused(id);
    if (file)
        return replace(file, id, name, length, unwanted_apis);
    size_t capacity = (length / NAME_GRAIN + 1) * NAME_GRAIN;
    file = arena_take(sizeof *file + capacity);
    if (!file)
        return NULL;
    file->name = (char *)(file + 1);
    file->capacity = capacity;
    atomic_init(&file->holders, 1);
    give_name(file, id, name, length, unwanted_apis);
    /* Another thread may have come first with this name. If its file is not to be had, a second
     * does no harm. */
    struct trie_walk walk = trie_walk_to(&files, id);
    for (struct io_file *met, *first;
         (met = (struct io_file *)trie_step_or_add(&walk, &file->node));)
        if (met->node.key == id && (first = name_cache_find(id)))
            return first;
    return hold_for_call(file);
}

void name_cache_each(void (*visit)(void *file, void *context), void *context)
{
    trie_each(&files, visit, context);
}
