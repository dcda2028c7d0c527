#include "store/write/spool.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/range.h"
#include "store/format/chunk.h"
#include "store/write/append.h"
#include "store/write/side_folder.h"
#include "store/write/space.h"
#include "store/write/stage.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

static uint32_t bytes_used(uint64_t state)
{
    return (uint32_t)state;
}

static uint32_t next_sequence(uint64_t state)
{
    return (uint32_t)(state >> 32);
}

static uint64_t state_of(const struct lane *lane)
{
    return atomic_load_explicit(&lane->state, memory_order_relaxed);
}

bool spool_map_scratch(struct spool *spool, struct error *error)
{
    if (!spool->scratch)
        spool->scratch = spool_map(-1, 0, spool_scratch_size());
    return spool->scratch || fail_errno(error, "cannot map memory to compress in");
}

static bool has_space(struct spool_header *header, struct error *error)
{
    return !header->minds_space ||
           !space_is_short(&header->destination, SHARE_OF_ALL, &header->next_look) ||
           fail(error, "the recording has taken most of the disk's free space");
}

size_t spool_workspace_size(void)
{
    return whole_pages(chunk_workspace_size()) + CHUNK_HEADER_SIZE + CHUNK_MAX_PAYLOAD +
           CHUNK_TRAILER_SIZE;
}

bool spool_append_content(const struct spool *spool, struct lane *lane, struct chunk_header header,
                          struct cursor content, uint8_t *workspace, struct error *error)
{
    uint8_t *chunk = workspace + whole_pages(chunk_workspace_size());
    header.stream = spool->header->stream;
    header.lane = lane->index;
    header.sequence = next_sequence(state_of(lane));
    size_t size = chunk_pack(header, content.at, content.left, workspace, chunk);
    if (!has_space(spool->header, error) ||
        !destination_append(&spool->header->destination, chunk, size, error))
        return false;
    lane->state = (uint64_t)(header.sequence + 1) << 32;
    return true;
}

bool spool_append(const struct spool *spool, struct lane *lane, struct chunk_header header,
                  uint8_t *scratch, size_t size, struct error *error)
{
    header.kind = lane->kind;
    header.lane = lane->index;
    if (!outbox_send(spool, header, scratch, size, error))
        return false;
    lane->state = (uint64_t)(header.sequence + 1) << 32;
    return true;
}

bool spool_drain_alone(const struct spool *spool, struct lane *lane, uint8_t *scratch,
                       struct error *error)
{
    uint64_t state = state_of(lane);
    if (bytes_used(state) == 0)
        return true;
    size_t columns_size;
    size_t size = table_encode(lane->rows, bytes_used(state), lane->width, scratch, &columns_size);
    struct chunk_header header = {
        .sequence = next_sequence(state),
        /* Readers find blocks by these columns, without decompressing anything. */
        .plain_size = lane->kind == CHUNK_BLOCKS ? columns_size : 0,
        .packing = lane->kind == CHUNK_BLOCKS ? PACKING_BULK : PACKING_GENERAL,
    };
    return spool_append(spool, lane, header, scratch, size, error);
}

bool spool_drain(struct spool *spool, const struct lane *lane, struct error *error)
{
    bool ok = spool_map_scratch(spool, error);
    for (uint32_t i = 0; ok && i <= lane->index; i++)
        ok = spool->lanes[i]->is_private ||
             spool_drain_alone(spool, spool->lanes[i], spool->scratch, error);
    return ok;
}

static struct staged_row *free_row(struct lane *lane)
{
    return (struct staged_row *)(lane->rows + bytes_used(state_of(lane)) / 8);
}

static size_t size_with_row(const struct lane *lane, size_t tail_size)
{
    return sizeof *lane + bytes_used(state_of(lane)) + staged_row_size(lane->width, tail_size);
}

static bool must_grow(const struct spool *spool, struct lane *lane, size_t tail_size,
                      struct error *error)
{
    size_t size = size_with_row(lane, tail_size);
    return size <= lane->size ? spool_back_lane(spool, lane, size, NEED_TO_RECORD, error)
                              : fail(error, "a record of %zu bytes is too large", tail_size);
}

/* A lane that may not grow is drained sooner. */
static bool can_grow(const struct spool *spool, struct lane *lane, size_t tail_size)
{
    struct error ignored;
    return must_grow(spool, lane, tail_size, &ignored);
}

struct staged_row *spool_reserve(struct spool *spool, struct lane *lane, size_t tail_size,
                                 struct error *error)
{
    bool has_room = can_grow(spool, lane, tail_size) ||
                    (has_space(spool->header, error) && spool_drain(spool, lane, error) &&
                     must_grow(spool, lane, tail_size, error));
    return has_room ? free_row(lane) : NULL;
}

bool spool_make_room(const struct spool *spool, struct lane *lane, size_t tail_size,
                     uint8_t *scratch, struct error *error)
{
    return can_grow(spool, lane, tail_size) ||
           (has_space(spool->header, error) && spool_drain_alone(spool, lane, scratch, error) &&
            must_grow(spool, lane, tail_size, error));
}

/* Whoever finishes the stream may drain the lane meanwhile, and that must stand. */
bool lane_try_adding(struct lane *lane, const uint64_t fields[], struct cursor tail)
{
    uint64_t state = state_of(lane), size = staged_row_size(lane->width, tail.left);
    if (sizeof *lane + bytes_used(state) + size > lane->backed)
        return false;
    struct staged_row *row = (struct staged_row *)(lane->rows + bytes_used(state) / 8);
    row->tail_size = tail.left;
    memcpy(mempcpy(row->fields, fields, lane->width * sizeof *fields), tail.at, tail.left);
    return atomic_compare_exchange_strong(&lane->state, &state, state + size);
}

void lane_commit(struct lane *lane, size_t tail_size)
{
    free_row(lane)->tail_size = tail_size;
    atomic_store_explicit(&lane->state, state_of(lane) + staged_row_size(lane->width, tail_size),
                          memory_order_release);
}

static bool append_end(struct spool *spool, struct error *error)
{
    struct ending *ending = &spool->header->ending;
    ending->time = ending->time ?: spool->header->last_alive;
    const struct ring *ring = &spool->header->ring;
    uint32_t flushed[RING_LANES] = {0};
    if (ring->first_lane && !(outbox_empty(spool->header, spool->scratch, error) &&
                              ring_flush(ring, &spool->header->destination, spool->scratch,
                                         spool_content_size(), flushed, error)))
        return false;
    uint8_t *at = put_varint(put_ending(spool->scratch, ending), spool->header->lane_count);
    for (uint32_t i = 0; i < spool->header->lane_count; i++)
        at = put_varint(at, ring_has_lane(ring, i) ? flushed[i - ring->first_lane]
                                                   : next_sequence(state_of(spool->lanes[i])));
    return outbox_send(spool, (struct chunk_header){.kind = CHUNK_END, .lane = END_LANE},
                       spool->scratch, (size_t)(at - spool->scratch), error) &&
           outbox_empty(spool->header, spool->scratch, error);
}

/* What the keeper saved can go once the last leader on the node has ended whole. */
static void stop_keeping(const struct destination *destination)
{
    if (!destination->place.launch || stage_remove_folder(destination))
        side_folder_remove_saved(destination);
}

void spool_name_owners(const char *path, uint64_t owner, char name[SPOOL_NAME_SIZE])
{
    sprintf(name, "%.*s%016" PRIx64 "." OWNER_NAME ".spool", (int)(basename(path) - path), path,
            owner);
}

struct collector *spool_find_collector(const char *path, uint64_t owner)
{
    char name[SPOOL_NAME_SIZE];
    spool_name_owners(path, owner, name);
    struct stat status;
    int fd = owner ? raw_open(name, O_RDWR | O_NOFOLLOW) : -1;
    if (fd < 0)
        return NULL;
    struct collector *collector = raw_stat(fd, "", &status) && status.st_size > outbox_offset()
                                      ? spool_map(fd, outbox_offset(), sizeof *collector)
                                      : NULL;
    raw_close(fd);
    return collector;
}

void spool_drop_collector(struct collector *collector)
{
    if (collector)
        raw_unmap(collector, sizeof *collector);
}

static void remove_file(const struct spool *spool)
{
    const struct spool_header *header = spool->header;
    if (header->is_left && spool->collector) {
        spool->collector->left--;
    } else if (header->is_left) {
        struct collector *collector = spool_find_collector(spool->path, header->destination.owner);
        if (collector)
            collector->left--;
        spool_drop_collector(collector);
    }
    raw_unlink(spool->path);
}

bool spool_finish(struct spool *spool, spool_flusher *flush, struct error *error)
{
    const struct spool_header *header = spool->header;
    uint32_t count = header->lane_count;
    spool->is_finishing = true;
    bool is_dropped =
        header->is_optional && (header->stream == header->destination.owner ||
                                (header->ending.kind == ENDING_EXIT && header->ending.status == 0));
    bool ok = is_dropped || (spool_map_scratch(spool, error) && (!flush || flush(spool, error)) &&
                             (count == 0 || spool_drain(spool, spool->lanes[count - 1], error)) &&
                             append_end(spool, error));
    /* Even a recording that could not be completed is worth having under its name. */
    if (header->is_leader)
        ok = destination_publish(&header->destination, error) && ok;
    debug(DEBUG_STORE, "the stream of process %d %s%s", header->pid,
          !ok          ? "cannot be finished: "
          : is_dropped ? "is dropped, being empty"
                       : "is finished",
          ok ? "" : error->text);
    if (ok && spool->path[0])
        remove_file(spool);
    if (ok)
        ring_remove(&header->ring, &header->destination);
    if (ok && header->is_leader)
        stop_keeping(&header->destination);
    return ok;
}

void spool_release(struct spool *spool)
{
    if (spool->scratch)
        raw_unmap(spool->scratch, spool_scratch_size());
    spool_drop_collector(spool->collector);
    spool_unmap(spool);
}
