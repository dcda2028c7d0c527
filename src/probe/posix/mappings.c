#include "probe/posix/mappings.h"

#include "base/os/rawio.h"
#include "probe/posix/mapping_table.h"
#include "probe/posix/pages.h"
#include "probe/posix/posix.h"
#include "probe/posix/rings.h"
#include "probe/stacks/python.h"
#include "probe/storage/appender.h"

#include <sys/mman.h>

#define PAGE_OUT 21 /* MADV_PAGEOUT, which older headers lack */

static atomic_bool were_made;

bool mappings_were_made(void)
{
    return were_made;
}

static struct range pages_at(word address, word size)
{
    word page = whole_pages(1);
    return range_at(address, (size + page - 1) / page * page);
}

static uint64_t cached_in(struct range memory)
{
    uint64_t bytes;
    return pages_count_cached(memory, &bytes) ? bytes : NOT_COUNTED;
}

/* One that is not kept stays without an end, and counts in full. */
static void keep(struct mapping mapping)
{
    if (!range_is_empty(mapping.memory) && mapping_table_add(&mapping))
        file_hold(mapping.file);
}

static void log_pages(struct io_file *file, struct op op, enum munmap_variant variant,
                      uint64_t bytes)
{
    op.flags = OP_IS_INLINE;
    op.function = 0;
    op.variant = variant;
    op.length = bytes;
    if (bytes)
        io_log(file, &op);
}

/* A forked child tells what it mapped in, and leaves the rest to its parent. */
static void end_part(struct mapping *mapping, struct range part, struct real *real)
{
    uint64_t mapped_in;
    if (!pages_count_mapped_in(part, &mapped_in))
        return;
    bool is_own = mapping->epoch == probe_epoch();
    uint64_t cached = is_own && mapping->cached != NOT_COUNTED ? cached_in(part) : NOT_COUNTED;
    struct op op = op_instant(real, API_POSIX, OP_MUNMAP);
    op.offset = mapping->offset + part.start - mapping->memory.start;
    op.length = range_size(part);
    op.flags = real ? 0 : OP_IS_INLINE;
    mapped_in = min_u64(mapped_in + mapping->dropped, range_size(mapping->memory));
    mapping->dropped = 0;
    log_pages(mapping->file, op, PAGES_MAPPED_IN, mapped_in);
    if (cached != NOT_COUNTED) {
        log_pages(mapping->file, op, PAGES_FETCHED,
                  mapped_in ? range_size((struct range){mapping->cached, cached}) : 0);
        mapping->cached = range_size((struct range){cached, mapping->cached});
    }
    if (is_own)
        io_log(mapping->file, &op);
}

/* `real` is the call that ends them, or NULL. What was cached at first is not known by page, so
 * each part that remains is taken to have had it all. */
static void end_mappings(struct range memory, struct real *real)
{
    for (struct mapping mapping; mapping_table_find(memory, true, &mapping);) {
        struct range whole = mapping.memory, part = range_overlap(whole, memory);
        end_part(&mapping, part, real);
        mapping.memory = (struct range){whole.start, part.start};
        keep(mapping);
        mapping.memory = (struct range){part.end, whole.end};
        mapping.offset += part.end - whole.start;
        keep(mapping);
        file_release(mapping.file);
    }
}

void mappings_settle(void)
{
    if (mapping_count && !is_vfork_child())
        end_mappings((struct range){0, UINT64_MAX}, NULL);
}

long observe_mmap(const struct libc_call *call, const word first[])
{
    word size = first[1], flags = first[3], offset = first[5];
    int fd = (int)first[4];
    if (flags & MAP_FIXED && mapping_count)
        end_mappings(pages_at(first[0], size), NULL);
    if (flags & MAP_ANONYMOUS)
        return invoke(call);
    struct io_file *file = descriptor_of(fd)->file;
    struct op op = op_begin(call->real, API_POSIX, OP_MMAP);
    long address = invoke(call);
    op_end(&op, address == -1);
    op.offset = offset;
    op.length = size;
    log_on(fd, file, &op);
    if (address == -1)
        return address;
    struct range memory = range_at((word)address, size);
    file_meter_left_out(file, LEFT_OUT_MAPPED, size);
    rings_note_mapping(fd, offset, memory);
    if (file->number && !thread_appenders.is_muted) {
        were_made = true;
        keep((struct mapping){memory, file, offset,
                              flags & MAP_POPULATE ? NOT_COUNTED : cached_in(memory),
                              .epoch = probe_epoch()});
    }
    return address;
}

long observe_munmap(const struct libc_call *call, const word first[])
{
    if (first[0] && first[0] % whole_pages(1) == 0) {
        python_await_readers();
        rings_note_unmapping(pages_at(first[0], first[1]));
        end_mappings(pages_at(first[0], first[1]), call->real);
    }
    return invoke(call);
}

/* Its pages move along, so a whole mapping goes on as the same one. */
long observe_mremap(const struct libc_call *call, const word first[])
{
    struct range old = pages_at(first[0], first[1]);
    struct mapping mapping;
    end_mappings((struct range){pages_at(first[0], first[2]).end, old.end}, NULL);
    long address = invoke(call);
    if (address == -1 || !mapping_table_find(old, true, &mapping))
        return address;
    uint64_t size = range_size(mapping.memory), growth = range_size((struct range){size, first[2]});
    struct op op = op_instant(call->real, API_POSIX, OP_MMAP);
    op.offset = mapping.offset + size;
    op.length = growth;
    op.flags = OP_IS_INLINE;
    if (growth)
        io_log(mapping.file, &op);
    mapping.cached = growth ? NOT_COUNTED : mapping.cached;
    if (mapping.memory.start == old.start && mapping.memory.end <= old.end) {
        mapping.memory = range_at((word)address, size + growth);
        keep(mapping);
    }
    file_release(mapping.file);
    return address;
}

long observe_madvise(const struct libc_call *call, const word first[])
{
    int advice = (int)first[2];
    bool drops = advice == MADV_DONTNEED || advice == MADV_REMOVE || advice == PAGE_OUT;
    struct range rest = pages_at(first[0], first[1]);
    for (struct mapping mapping; drops && rest.start && !range_is_empty(rest) &&
                                 mapping_table_find(rest, true, &mapping);) {
        struct range part = range_overlap(mapping.memory, rest);
        uint64_t bytes;
        mapping.dropped += pages_count_mapped_in(part, &bytes) ? bytes : range_size(part);
        keep(mapping);
        file_release(mapping.file);
        rest.end = part.start;
    }
    return invoke(call);
}

long observe_msync(const struct libc_call *call, const word first[])
{
    struct mapping mapping;
    struct range memory = range_at(first[0], first[1]);
    if (!first[0] || !mapping_table_find(memory, false, &mapping))
        return invoke(call);
    struct range part = range_overlap(mapping.memory, memory);
    struct op op = {.kind = OP_SYNC,
                    .offset = mapping.offset + part.start - mapping.memory.start,
                    .length = range_size(part)};
    long result = invoke_timed(call, &op);
    io_log(mapping.file, &op);
    return result;
}

/* Allocators and sanitizers use memory while they start, and must not be called back then. */
#define WRAP_EARLY(id, is_plain)                                                                   \
    static struct real real_##id = {.name = #id};                                                  \
    EXPORT long wrap_##id(word a, word b, word c, word d, word e, word f) __asm__(#id);            \
    __attribute__((no_sanitize("address", "undefined", "thread"))) long wrap_##id(                 \
        word a, word b, word c, word d, word e, word f)                                            \
    {                                                                                              \
        const struct libc_call call = {&real_##id, {a, b, c, d, e, f}};                            \
        return !real_##id.function && (is_plain)                                                   \
                   ? with_errno(kernel_call(SYS_##id, call.arguments))                             \
                   : observe_##id(&call, call.arguments);                                          \
    }

// clang-format off
WRAP_EARLY(mmap,    d & MAP_ANONYMOUS)
WRAP_EARLY(munmap,  !mapping_count)
WRAP_EARLY(mremap,  !mapping_count)
WRAP_EARLY(madvise, !mapping_count)
WRAP(msync,         observe_msync(call, call->arguments))
// clang-format on

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

__attribute__((constructor)) static void find_functions(void)
{
    struct real *const reals[] = {&real_mmap, &real_munmap, &real_mremap, &real_madvise};
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        real_function(reals[i]);
}
