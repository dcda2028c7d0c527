#include "storage/record/uring/uring.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "storage/record/open_flags.h"
#include "storage/record/uring/requests.h"

#include <sys/uio.h>

enum {
    SAMPLED_ENTRIES = 64,
    SAMPLED_VECTORS = 16,
    MOST_REGISTERED = 1 << 20,
};

enum subject {
    ON_DESCRIPTOR = 1,
    ON_VECTOR, /* likewise, and its length counts buffers */
    ON_PATH,
    ON_TWO_PATHS,
};

static const struct call {
    const char *name;
    enum op_kind kind;
    enum subject subject;
} calls[URING_CODES] = {
    [URING_READ] = {"io_uring read", OP_READ, ON_DESCRIPTOR},
    [URING_WRITE] = {"io_uring write", OP_WRITE, ON_DESCRIPTOR},
    [URING_READ_FIXED] = {"io_uring read_fixed", OP_READ, ON_DESCRIPTOR},
    [URING_WRITE_FIXED] = {"io_uring write_fixed", OP_WRITE, ON_DESCRIPTOR},
    [URING_READV] = {"io_uring readv", OP_READ, ON_VECTOR},
    [URING_WRITEV] = {"io_uring writev", OP_WRITE, ON_VECTOR},
    [URING_READV_FIXED] = {"io_uring readv_fixed", OP_READ, ON_VECTOR},
    [URING_WRITEV_FIXED] = {"io_uring writev_fixed", OP_WRITE, ON_VECTOR},
    [URING_SPLICE] = {"io_uring splice", OP_WRITE, ON_DESCRIPTOR},
    [URING_FSYNC] = {"io_uring fsync", OP_FSYNC, ON_DESCRIPTOR},
    [URING_SYNC_FILE_RANGE] = {"io_uring sync_file_range", OP_SYNC, ON_DESCRIPTOR},
    [URING_FALLOCATE] = {"io_uring fallocate", OP_ALLOCATE, ON_DESCRIPTOR},
    [URING_FTRUNCATE] = {"io_uring ftruncate", OP_TRUNCATE, ON_DESCRIPTOR},
    [URING_FADVISE] = {"io_uring fadvise", OP_ADVISE, ON_DESCRIPTOR},
    [URING_FSETXATTR] = {"io_uring fsetxattr", OP_CHANGE, ON_DESCRIPTOR},
    [URING_FGETXATTR] = {"io_uring fgetxattr", OP_INQUIRE, ON_DESCRIPTOR},
    [URING_CLOSE] = {"io_uring close", OP_CLOSE, ON_DESCRIPTOR},
    [URING_OPENAT] = {"io_uring openat", OP_OPEN, ON_PATH},
    [URING_OPENAT2] = {"io_uring openat2", OP_OPEN, ON_PATH},
    [URING_STATX] = {"io_uring statx", OP_STAT, ON_PATH},
    [URING_UNLINKAT] = {"io_uring unlinkat", OP_REMOVE, ON_PATH},
    [URING_MKDIRAT] = {"io_uring mkdirat", OP_MKDIR, ON_PATH},
    [URING_RENAMEAT] = {"io_uring renameat", OP_RENAME_FROM, ON_TWO_PATHS},
    [URING_LINKAT] = {"io_uring linkat", OP_LINK, ON_TWO_PATHS},
};

static const struct call *call_with(uint8_t code)
{
    return code < URING_CODES && calls[code].name ? &calls[code] : NULL;
}

static bool peek_word(struct uring *ring, uint64_t address, uint32_t *word)
{
    return ring->host->peek(ring, address, word, sizeof *word, true);
}

static bool is_readable(const struct uring *ring)
{
    return ring->at.sq_head && ring->at.entries && ring->at.cq_tail &&
           !(ring->shape.flags & ~URING_KNOWN_FLAGS);
}

static void set_watched(struct uring *ring, bool is_watched)
{
    if (ring->is_watched != is_watched)
        ring->host->meter(ring, METER_UNWATCHED_RINGS, is_watched ? UINT64_MAX : 1);
    ring->is_watched = is_watched;
}

void uring_begin(struct uring *ring)
{
    ring->host->meter(ring, METER_RINGS, 1);
    ring->host->meter(ring, METER_UNWATCHED_RINGS, 1);
}

/* Since Linux 5.4 one mapping may have both rings. */
void uring_locate(struct uring *ring, const struct uring_parameters *parameters, uint64_t offset,
                  uint64_t address)
{
    struct uring_addresses *at = &ring->at;
    if (offset == URING_OFFSET_OF_ENTRIES)
        at->entries = address;
    if (offset == URING_OFFSET_OF_SQ) {
        at->sq_head = address + parameters->sq.head;
        at->sq_tail = address + parameters->sq.tail;
        at->array = parameters->flags & URING_HAS_NO_ARRAY ? 0 : address + parameters->sq.array;
    }
    if (offset == URING_OFFSET_OF_CQ || (offset == URING_OFFSET_OF_SQ && !at->cq_tail)) {
        at->cq_tail = address + parameters->cq.tail;
        at->completions = address + parameters->cq.completions;
    }
}

static void set_registered(struct uring *ring, uint64_t position, void *file)
{
    if (position >= ring->registered_count)
        return;
    if (file)
        ring->host->hold(file);
    if (ring->registered[position])
        ring->host->release(ring->registered[position]);
    ring->registered[position] = file;
}

void uring_update_files(struct uring *ring, uint32_t first, uint64_t fds, uint32_t count)
{
    int32_t fd;
    for (uint64_t i = 0; fds && i < count && first + i < ring->registered_count &&
                         ring->host->peek(ring, fds + i * sizeof fd, &fd, sizeof fd, false);
         i++)
        if (fd != FILE_IS_SKIPPED)
            set_registered(ring, first + i,
                           fd < 0 ? NULL : ring->host->file_open_as(ring, fd, NULL));
}

void uring_register_files(struct uring *ring, uint64_t fds, uint32_t count)
{
    for (uint32_t i = 0; i < ring->registered_count; i++)
        if (ring->registered[i])
            ring->host->release(ring->registered[i]);
    if (ring->registered)
        raw_unmap(ring->registered, ring->registered_count * sizeof(void *));
    count = min_u64(count, MOST_REGISTERED);
    ring->registered = count ? raw_map(-1, 0, count * sizeof(void *)) : NULL;
    ring->registered_count = ring->registered ? count : 0;
    uring_update_files(ring, 0, fds, count);
}

void uring_note_registration(struct uring *ring, uint32_t code, uint64_t argument, uint32_t count)
{
    struct uring_files files = {0};
    bool updates = code == URING_UPDATE_FILES || code == URING_UPDATE_FILES_2;
    if (updates || code == URING_REGISTER_FILES_2)
        ring->host->peek(ring, argument, &files,
                         updates ? offsetof(struct uring_files, fds) : sizeof files, false);
    if (code == URING_UPDATE_FILES_2)
        ring->host->peek(ring, argument + sizeof files, &count, sizeof count, false);
    if (updates)
        uring_update_files(ring, files.count_or_first, files.updates, count);
    else if (code == URING_REGISTER_FILES || code == URING_UNREGISTER_FILES)
        uring_register_files(ring, argument, count);
    else if (code == URING_REGISTER_FILES_2)
        uring_register_files(ring, files.fds, files.count_or_first);
    if (code == URING_RESIZE) { /* it moves to memory that we would not recognise */
        ring->at = (struct uring_addresses){0};
        set_watched(ring, false);
    }
}

static bool peek_entry(struct uring *ring, uint32_t number, struct uring_entry *entry)
{
    uint32_t index = number & (ring->shape.sq_size - 1);
    size_t size = sizeof *entry << !!(ring->shape.flags & URING_HAS_LONG_ENTRIES);
    return (!ring->at.array || peek_word(ring, ring->at.array + index * sizeof index, &index)) &&
           index < ring->shape.sq_size &&
           ring->host->peek(ring, ring->at.entries + index * size, entry, sizeof *entry, true);
}

static void *file_of(struct uring *ring, int32_t fd, bool is_registered, struct op *op)
{
    bool is_transfer = op->kind < DIRECTIONS;
    if (!is_registered)
        return ring->host->file_open_as(ring, fd, is_transfer ? op : NULL);
    if (is_transfer && op->offset == UINT64_MAX) {
        op->offset = 0;
        op->flags |= OP_IS_APPROXIMATE;
    }
    return (uint32_t)fd < ring->registered_count ? ring->registered[fd] : NULL;
}

static uint64_t vector_size(struct uring *ring, const struct uring_entry *entry)
{
    struct iovec parts[SAMPLED_VECTORS];
    uint64_t count = min_u64(entry->length, SAMPLED_VECTORS), sum = 0;
    if (!count || !ring->host->peek(ring, entry->address, parts, count * sizeof *parts, false))
        return 0;
    for (size_t i = 0; i < count; i++)
        sum += parts[i].iov_len;
    return sum * entry->length / count;
}

/* A descriptor that is closed by now was most likely a file. */
static void miss_entries(struct uring *ring, uint32_t head)
{
    uint64_t missed = head - ring->next_entry, on_files = 0, bytes = 0;
    uint64_t sampled = min_u64(missed, min_u64(ring->shape.sq_size, SAMPLED_ENTRIES));
    for (uint32_t back = 1; back <= sampled; back++) {
        struct uring_entry entry;
        const struct call *call =
            peek_entry(ring, head - back, &entry) ? call_with(entry.code) : NULL;
        if (!call || (call->subject <= ON_VECTOR && !(entry.flags & ENTRY_HAS_REGISTERED_FILE) &&
                      !ring->host->file_open_as(ring, entry.fd, NULL)))
            continue;
        on_files++;
        if (call->kind <= OP_WRITE)
            bytes += call->subject == ON_VECTOR ? vector_size(ring, &entry) : entry.length;
    }
    ring->next_entry = head;
    if (!on_files)
        return;
    ring->host->meter(ring, METER_RING_MISSES, missed);
    ring->host->meter(ring, METER_RING_ESTIMATE, bytes / sampled * missed);
}

static void describe_on_descriptor(struct uring *ring, const struct uring_entry *entry,
                                   struct uring_request *request)
{
    struct op *op = &request->op;
    bool is_registered = entry->flags & ENTRY_HAS_REGISTERED_FILE;
    op->offset = entry->code == URING_FTRUNCATE ? 0 : entry->offset;
    op->length = calls[entry->code].subject == ON_VECTOR
                     ? (request->skips_success ? vector_size(ring, entry) : 0)
                 : entry->code == URING_FALLOCATE ? entry->address
                 : entry->code == URING_FTRUNCATE ? entry->offset
                                                  : entry->length;
    op->kind =
        entry->code == URING_FSYNC && entry->options & FSYNC_IS_OF_DATA ? OP_FDSYNC : op->kind;
    bool closes_slot = entry->code == URING_CLOSE && entry->slot;
    op->handle = is_registered || closes_slot ? 0 : (uint32_t)entry->fd + 1;
    request->file = file_of(ring, closes_slot ? (int32_t)entry->slot - 1 : entry->fd,
                            is_registered || closes_slot, op);
    if (entry->code != URING_SPLICE)
        return;
    struct op source = {.kind = OP_READ, .offset = entry->address};
    request->other =
        file_of(ring, (int32_t)entry->slot, entry->options & SPLICE_HAS_REGISTERED_SOURCE, &source);
    request->other_offset = source.offset;
    op->flags |= source.flags;
}

static void describe_on_path(struct uring *ring, const struct uring_entry *entry,
                             struct uring_request *request)
{
    struct op *op = &request->op;
    void *first = ring->host->file_named(ring, entry->fd, entry->address);
    void *second = calls[entry->code].subject == ON_TWO_PATHS
                       ? ring->host->file_named(ring, (int)entry->length, entry->offset)
                       : NULL;
    request->file = op->kind == OP_LINK ? second : first;
    request->other = op->kind == OP_LINK ? first : second;
    if (op->kind != OP_OPEN)
        return;
    uint64_t how[] = {entry->options, entry->length};
    if (entry->code == URING_OPENAT2)
        ring->host->peek(ring, entry->offset, how, sizeof how, false);
    op->offset = open_flags_to_record(how[0]);
    op->length = how[0] & O_CREAT ? how[1] : 0;
    request->slot = entry->slot;
}

/* `op` has the end, the error and the length. */
static void log_request(struct uring *ring, const struct uring_request *request, struct op op)
{
    const char *name = calls[request->code].name;
    bool is_splice = request->code == URING_SPLICE;
    op.flags |= is_splice && request->file && request->other ? OP_IS_HALF : 0;
    if (request->file)
        ring->host->log(ring, request->file, is_splice ? NULL : request->other, op, name);
    op.kind = OP_READ;
    op.offset = request->other_offset;
    op.handle = 0;
    if (is_splice && request->other)
        ring->host->log(ring, request->other, NULL, op, name);
}

static void drop_request(struct uring *ring, struct uring_request *request)
{
    if (request->file || request->other)
        ring->host->meter(ring, METER_IN_FLIGHT, UINT64_MAX);
    if (request->file)
        ring->host->release(request->file);
    if (request->other)
        ring->host->release(request->other);
    uring_requests_remove(ring->requests, request);
}

/* One that skips success has succeeded, at a time that nobody learnt. */
static void give_up_requests(struct uring *ring, bool only_skipping, uint64_t now)
{
    for (uint32_t i = 0; ring->requests && i < ring->requests->touched; i++) {
        struct uring_request *request = &ring->requests->items[i];
        if (!request->is_used || (only_skipping && !request->skips_success))
            continue;
        struct op op = request->op;
        op.end = request->skips_success ? op.start : now;
        op.flags |= request->skips_success ? 0 : OP_IS_UNFINISHED;
        log_request(ring, request, op);
        drop_request(ring, request);
    }
}

/* Later entries may use a registered file before its open is seen to complete. */
static void change_descriptors(struct uring *ring, const struct uring_entry *entry, void *opened)
{
    if (entry->code == URING_FILES_UPDATE)
        uring_update_files(ring, (uint32_t)entry->offset, entry->address, entry->length);
    else if (entry->code == URING_CLOSE && !entry->slot)
        ring->host->forget_descriptor(ring, entry->fd);
    else if (entry->slot && (entry->code == URING_CLOSE || opened))
        set_registered(ring, entry->slot - 1, opened);
}

/* Other calls are kept too, since their completions may have the same tags. */
static void take_entry(struct uring *ring, const struct uring_entry *entry, struct op op)
{
    const struct call *call = call_with(entry->code);
    struct uring_request request = {entry->tag, op, .code = call ? entry->code : 0,
                                    .skips_success = entry->flags & ENTRY_SKIPS_SUCCESS};
    request.op.kind = call ? call->kind : OP_OTHER;
    if (call)
        (call->subject <= ON_VECTOR ? describe_on_descriptor : describe_on_path)(ring, entry,
                                                                                 &request);
    bool is_storage = request.file || request.other;
    if (!uring_requests_add(ring->requests, &request)) {
        give_up_requests(ring, true, op.start);
        if (!uring_requests_add(ring->requests, &request)) {
            ring->host->meter(ring, METER_RING_MISSES, is_storage);
            request.file = request.other = NULL;
            is_storage = false;
        }
    }
    if (is_storage)
        ring->host->meter(ring, METER_IN_FLIGHT, 1);
    if (request.file)
        ring->host->hold(request.file);
    if (request.other)
        ring->host->hold(request.other);
    change_descriptors(ring, entry, request.op.kind == OP_OPEN ? request.file : NULL);
}

static bool count_missed(struct uring *ring)
{
    uint32_t head;
    if (!is_readable(ring) || !peek_word(ring, ring->at.sq_head, &head))
        return false;
    if ((int32_t)(head - ring->next_entry) > 0)
        miss_entries(ring, head);
    return true;
}

void uring_take_entries(struct uring *ring, const uint32_t *tail, uint64_t now, uint32_t thread)
{
    uint32_t end = tail ? *tail : 0;
    uring_take_completions(ring, now);
    if (!count_missed(ring) || (!tail && !peek_word(ring, ring->at.sq_tail, &end)) ||
        end - ring->next_entry - 1 >= ring->shape.sq_size)
        return;
    ring->requests = ring->requests ?: uring_requests_make(4 * ring->shape.cq_size);
    for (struct uring_entry entry; ring->requests && ring->next_entry != end; ring->next_entry++)
        if (peek_entry(ring, ring->next_entry, &entry))
            take_entry(ring, &entry, (struct op){now, .thread = thread, .flags = OP_IS_ASYNC});
    set_watched(ring, true);
}

static void take_completion(struct uring *ring, const struct uring_completion *completion,
                            uint64_t now)
{
    bool is_sure;
    struct uring_request *request =
        uring_requests_find(ring->requests, completion->tag, completion->result, &is_sure);
    if (!request || completion->flags & COMPLETION_HAS_MORE)
        return;
    struct op op = request->op;
    bool has_failed = completion->result < 0;
    op.end = now;
    op.error = has_failed ? (uint16_t)-completion->result : 0;
    op.flags |= is_sure ? 0 : OP_IS_APPROXIMATE;
    if (op.kind < DIRECTIONS && !has_failed)
        op.length = (uint64_t)completion->result;
    if (op.kind == OP_OPEN && !has_failed && !request->slot)
        op.handle = (uint32_t)completion->result + 1;
    if (request->slot == SLOT_IS_CHOSEN_BY_KERNEL && !has_failed)
        set_registered(ring, (uint64_t)completion->result, request->file);
    log_request(ring, request, op);
    drop_request(ring, request);
}

/* The program may have freed a completion's place, so it counts only if the kernel has not come
 * round to that by the time that it is copied. */
void uring_take_completions(struct uring *ring, uint64_t now)
{
    struct uring_completion completion;
    size_t size = sizeof completion << !!(ring->shape.flags & URING_HAS_LONG_COMPLETIONS);
    uint32_t end, latest, count = ring->shape.cq_size;
    if (!is_readable(ring) || !peek_word(ring, ring->at.cq_tail, &end))
        return;
    if (!ring->requests || end - ring->next_completion > count)
        ring->next_completion = end - (ring->requests ? count : 0);
    for (; ring->next_completion != end; ring->next_completion++)
        if (ring->host->peek(ring,
                             ring->at.completions + (ring->next_completion & (count - 1)) * size,
                             &completion, sizeof completion, true) &&
            peek_word(ring, ring->at.cq_tail, &latest) && latest - ring->next_completion <= count)
            take_completion(ring, &completion, now);
}

void uring_settle(struct uring *ring, uint64_t now)
{
    uring_take_completions(ring, now);
    if (count_missed(ring))
        set_watched(ring, true);
    give_up_requests(ring, false, now);
}

void uring_inherit(struct uring *ring)
{
    ring->requests = NULL;
    ring->is_watched = true;
    if (is_readable(ring))
        peek_word(ring, ring->at.sq_head, &ring->next_entry);
}

void uring_free(struct uring *ring)
{
    uring_register_files(ring, 0, 0);
    uring_requests_free(ring->requests);
    ring->requests = NULL;
}
