#include "store/write/outbox.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/os/threads.h"
#include "base/range.h"
#include "store/format/table.h"
#include "store/write/append.h"
#include "store/write/spool_memory.h"

#include <sys/mman.h>

enum {
    LARGEST_CONTENT = OUTBOX_SIZE / 2,
    WORTH_RINGING = OUTBOX_SIZE / 4,
    PAUSE_NS = 20000,
    PATIENCE_NS = 250 * NS_PER_MS,
};

/* Comes before each content. */
struct label {
    uint32_t size, lane, sequence, plain_size;
    uint16_t kind, packing;
};

/* The scratch memory: the caller's content, chunks, content from the outbox, and the compressor's
 * workspace. */
size_t spool_content_size(void)
{
    return whole_pages(CHUNK_HEADER_SIZE + table_encoded_bound(LANE_MAX_SIZE) + CHUNK_TRAILER_SIZE);
}

size_t spool_scratch_size(void)
{
    return 2 * spool_content_size() + LARGEST_CONTENT + chunk_workspace_size();
}

static size_t pack(const struct spool_header *header, struct label label, const uint8_t *content,
                   uint8_t *scratch, size_t offset)
{
    struct chunk_header chunk = {
        .kind = label.kind | (header->destination.is_copy ? CHUNK_IS_COPY : 0),
        .lane = label.lane,
        .stream = header->stream,
        .sequence = label.sequence,
        .plain_size = label.plain_size,
        .packing = label.packing,
    };
    return chunk_pack(chunk, content, label.size,
                      scratch + 2 * spool_content_size() + LARGEST_CONTENT,
                      scratch + spool_content_size() + offset);
}

static uint8_t *queue_of(struct spool_header *header)
{
    return (uint8_t *)header + outbox_offset();
}

static void copy_in(struct spool_header *header, uint64_t position, const void *data, size_t size)
{
    size_t offset = position % OUTBOX_SIZE, first = min_u64(size, OUTBOX_SIZE - offset);
    memcpy(queue_of(header) + offset, data, first);
    memcpy(queue_of(header), (const uint8_t *)data + first, size - first);
}

/* False if it has been taken, and so perhaps overwritten. */
static bool copy_out(struct spool_header *header, uint64_t position, void *data, size_t size)
{
    size_t offset = position % OUTBOX_SIZE, first = min_u64(size, OUTBOX_SIZE - offset);
    memcpy(mempcpy(data, queue_of(header) + offset, first), queue_of(header), size - first);
    return atomic_fetch_add(&header->outbox.taken, 0) <= position;
}

/* Many chunks go in one append, which a network file system makes slow. */
bool outbox_empty(struct spool_header *header, uint8_t *scratch, struct error *error)
{
    struct outbox *outbox = &header->outbox;
    uint8_t *content = scratch + 2 * spool_content_size();
    for (uint64_t end = outbox->put, start; (start = outbox->taken) < end;) {
        uint64_t at = start;
        size_t packed = 0;
        for (struct label label; at < end && packed < OUTBOX_SIZE;
             at += sizeof label + label.size) {
            bool is_sound =
                header->size == outbox_offset() + OUTBOX_SIZE && end - at <= OUTBOX_SIZE;
            if (is_sound && !copy_out(header, at, &label, sizeof label))
                break;
            if (!is_sound || label.size > LARGEST_CONTENT || sizeof label + label.size > end - at)
                return fail(error, "the spool of process %d is damaged", header->pid);
            if (!copy_out(header, at + sizeof label, content, label.size))
                break;
            packed += pack(header, label, content, scratch, packed);
        }
        if (packed && !destination_append(&header->destination, scratch + spool_content_size(),
                                          packed, error))
            return false;
        while (start < at && !atomic_compare_exchange_weak(&outbox->taken, &start, at))
            continue;
    }
    return true;
}

bool outbox_collect(const char *path, uint8_t *scratch, struct error *error)
{
    size_t size = outbox_offset() + OUTBOX_SIZE;
    struct stat status;
    int fd = raw_open(path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return true;
    bool is_ours =
        raw_stat(fd, "", &status) && (size_t)status.st_size >= size && status.st_uid == geteuid();
    struct spool_header *header = is_ours ? raw_map(fd, 0, size) : NULL;
    raw_close(fd);
    if (!header)
        return true;
    bool is_emptied = outbox_empty(header, scratch, error);
    header->outbox.is_neglected = !is_emptied;
    raw_unmap(header, size);
    return is_emptied;
}

/* The caller has `is_being_filled`. */
static bool put(const struct spool *spool, struct label label, const uint8_t *content)
{
    struct spool_header *header = spool->header;
    uint64_t at = header->outbox.put, end = at + sizeof label + label.size;
    if (end - header->outbox.taken > OUTBOX_SIZE ||
        !spool_back(spool, queue_of(header), OUTBOX_SIZE, &header->outbox.backed,
                    min_u64(end, OUTBOX_SIZE), NEED_TO_RECORD))
        return false;
    copy_in(header, at, &label, sizeof label);
    copy_in(header, at + sizeof label, content, label.size);
    header->outbox.put = end;
    return true;
}

/* With one thread a descriptor harms nobody, and the work is done sooner than waited for. */
static bool is_worth_waiting(const struct spool *spool, size_t size)
{
    return collector_is_there(spool->collector) && !spool->header->outbox.is_neglected &&
           !spool->is_finishing && outbox_waiting(spool->header) + size > OUTBOX_SIZE &&
           (!is_single_threaded() || kernel_filter);
}

static bool put_patiently(const struct spool *spool, struct label label, const uint8_t *content)
{
    struct outbox *outbox = &spool->header->outbox;
    for (uint64_t deadline = clock_now() + PATIENCE_NS; clock_now() < deadline;) {
        if (!atomic_exchange(&outbox->is_being_filled, true)) {
            bool must_wait = is_worth_waiting(spool, sizeof label + label.size);
            bool is_put = !must_wait && put(spool, label, content);
            outbox->is_being_filled = false;
            if (spool->collector && !spool->is_finishing &&
                outbox_waiting(spool->header) >= WORTH_RINGING)
                collector_ring(spool->collector);
            if (!must_wait)
                return is_put;
        }
        KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = PAUSE_NS});
    }
    outbox->is_neglected = true;
    return false;
}

bool outbox_send(const struct spool *spool, struct chunk_header chunk, uint8_t *scratch,
                 size_t size, struct error *error)
{
    struct spool_header *header = spool->header;
    struct label label = {size,       chunk.lane,   chunk.sequence, chunk.plain_size,
                          chunk.kind, chunk.packing};
    uint8_t *packed = scratch + spool_content_size();
    if (ring_has_lane(&header->ring, chunk.lane))
        return ring_append(&header->ring, &header->destination, packed,
                           pack(header, label, scratch, scratch, 0), error);
    bool fits = spool->uses_outbox && size <= LARGEST_CONTENT;
    bool is_collected = collector_is_there(spool->collector) && !header->outbox.is_neglected;
    if (fits && (is_collected || spool->is_finishing) && put_patiently(spool, label, scratch))
        return true;
    if (outbox_empty(header, scratch, error) &&
        destination_append(&header->destination, packed, pack(header, label, scratch, scratch, 0),
                           error))
        return true;
    bool may_pass = errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EPERM;
    return fits && may_pass && put_patiently(spool, label, scratch);
}
