#include "store/write/spool.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/range.h"
#include "store/format/chunk.h"
#include "store/write/append.h"
#include "store/write/side_folder.h"
#include "store/write/space.h"
#include "store/write/stage.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* "weftspl3": the last character changes with the layout of the file. */
#define SPOOL_MAGIC 0x336c707374666577ULL

#define POPULATE_WRITE 23 /* MADV_POPULATE_WRITE, which older headers lack */

#define LANE_LIST_SIZE (SPOOL_MAX_LANES * sizeof(struct lane *))

static uint32_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (uint32_t)((size + page - 1) / page * page);
}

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

static void *map(int fd, uint64_t offset, size_t size)
{
    void *memory = raw_map(fd, offset, size);
    if (!memory)
        return NULL;
    /* A child that kept the mapping would keep the lock too. */
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

/* Space is reserved before it is mapped, or a full file system would raise SIGBUS later. */
static void *grow(struct spool *spool, int fd, size_t size, size_t reserved)
{
    if (fd >= 0 && (!raw_reserve(fd, spool->file_size, reserved) ||
                    (reserved < size && !raw_extend(fd, spool->file_size + size))))
        return NULL;
    void *memory = map(fd, spool->file_size, size);
    spool->file_size += memory ? size : 0;
    return memory;
}

static bool prepare(struct spool *spool, const char *path, struct error *error)
{
    memset(spool, 0, offsetof(struct spool, path));
    snprintf(spool->path, sizeof spool->path, "%s", path ? path : "");
    spool->lanes = map(-1, 0, LANE_LIST_SIZE);
    return spool->lanes || fail_errno(error, "cannot map memory for a spool");
}

/* The lock belongs to the open file, which the mapping keeps open until exit or exec. A sweeper
 * that comes before the lock takes the empty file for a dead process's, and removes it. */
static int create_locked(const char *path)
{
    for (;;) {
        int fd = raw_open(path, O_RDWR | O_CREAT | O_EXCL);
        struct stat status;
        if (fd < 0 || flock(fd, LOCK_EX) != 0 || !raw_stat(fd, "", &status) || status.st_nlink > 0)
            return fd;
        raw_close(fd);
    }
}

static bool create_header(struct spool *spool, const char *path, uint32_t size)
{
    int fd = path ? create_locked(path) : -1;
    if (path && fd < 0)
        return false;
    spool->header = grow(spool, fd, size, size);
    if (path && !spool->header)
        raw_unlink(path);
    if (path)
        raw_close(fd);
    return spool->header;
}

bool spool_create(struct spool *spool, const char *path, const struct destination *destination,
                  uint64_t stream, struct error *error)
{
    uint32_t size = whole_pages(sizeof *spool->header);
    if (!prepare(spool, path, error))
        return false;
    if (!create_header(spool, path, size)) {
        spool_release(spool);
        return fail_errno(error, "cannot create the spool %s", spool->path);
    }
    spool->header->stream = spool->header->ring.stream = stream;
    spool->header->size = size;
    spool->header->pid = getpid();
    spool->header->is_leader = stream == destination->owner;
    spool->header->destination = *destination;
    spool->header->magic = SPOOL_MAGIC;
    return true;
}

static bool map_lanes(struct spool *spool, int fd, uint64_t file_size)
{
    uint64_t offset = spool->header->size;
    for (uint32_t i = 0; i < spool->header->lane_count; i++) {
        struct lane lane;
        if (i == SPOOL_MAX_LANES || raw_read_at(fd, &lane, sizeof lane, offset) != sizeof lane ||
            lane.index != i || lane.width > TABLE_MAX_WIDTH || lane.size > LANE_MAX_SIZE ||
            sizeof lane + bytes_used(lane.state) > lane.size ||
            !fits_within(offset, lane.size, file_size))
            return false;
        spool->lanes[i] = map(fd, offset, lane.size);
        if (!spool->lanes[i])
            return false;
        offset += lane.size;
    }
    return true;
}

static enum spool_claim claim_file(struct spool *spool, int fd, struct error *error)
{
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 || !raw_stat(fd, "", &status) || status.st_nlink == 0)
        return CLAIM_IN_USE;
    /* A spool names the file to append to, so another user's must not steer our writes. */
    if (status.st_uid != geteuid()) {
        error_set(error, "%s belongs to another user", spool->path);
        return CLAIM_FAILED;
    }
    uint32_t size = whole_pages(sizeof *spool->header);
    bool is_named_as_spool =
        status.st_size <= size && strcmp(strrchr(spool->path, '.') ?: "", ".spool") == 0;
    spool->header = status.st_size >= size ? map(fd, 0, size) : NULL;
    if (is_named_as_spool &&
        (status.st_size == 0 || (spool->header && spool->header->magic == 0))) {
        raw_unlink(spool->path); /* its writer was killed before it had recorded anything */
        return CLAIM_IN_USE;
    }
    if (!spool->header || spool->header->magic != SPOOL_MAGIC || spool->header->size != size ||
        !memchr(spool->header->destination.path, 0, sizeof spool->header->destination.path) ||
        !memchr(spool->header->destination.place.stage, 0,
                sizeof spool->header->destination.place.stage) ||
        !map_lanes(spool, fd, (uint64_t)status.st_size)) {
        error_set(error, "%s is not a spool of this version of weft, or is damaged", spool->path);
        return CLAIM_FAILED;
    }
    return CLAIM_TAKEN;
}

enum spool_claim spool_claim(struct spool *spool, const char *path, struct error *error)
{
    if (!prepare(spool, path, error))
        return CLAIM_FAILED;
    int fd = raw_open(path, O_RDWR | O_NOFOLLOW);
    if (fd < 0) {
        spool_release(spool);
        error_set_errno(error, "%s", path);
        return errno == ENOENT ? CLAIM_IN_USE : CLAIM_FAILED;
    }
    enum spool_claim claim = claim_file(spool, fd, error);
    raw_close(fd);
    if (claim != CLAIM_TAKEN)
        spool_release(spool);
    return claim;
}

struct lane *spool_add_sparse_lane(struct spool *spool, uint16_t kind, uint16_t width,
                                   uint32_t size, uint32_t reserved, struct error *error)
{
    uint32_t index = spool->header->lane_count;
    if (index == SPOOL_MAX_LANES) {
        error_set(error, "the spool %s has reached its largest size", spool->path);
        return NULL;
    }
    int fd = spool->path[0] ? raw_open(spool->path, O_RDWR | O_NOFOLLOW) : -1;
    struct lane *lane = fd >= 0 || !spool->path[0]
                            ? grow(spool, fd, whole_pages(size), whole_pages(reserved))
                            : NULL;
    if (!lane)
        error_set_errno(error, "cannot extend the spool %s", spool->path);
    if (fd >= 0)
        raw_close(fd);
    if (!lane)
        return NULL;
    *lane = (struct lane){.size = whole_pages(size), .index = index, .kind = kind, .width = width};
    spool->lanes[index] = lane;
    spool->header->is_optional &= index == 0;
    spool->header->lane_count = index + 1;
    return lane;
}

struct lane *spool_add_lane(struct spool *spool, uint16_t kind, uint16_t width, uint32_t size,
                            struct error *error)
{
    return spool_add_sparse_lane(spool, kind, width, size, size, error);
}

bool spool_reserve_rest(const struct spool *spool, const struct lane *lane, uint32_t reserved,
                        struct error *error)
{
    uint64_t offset = spool->header->size + whole_pages(reserved);
    for (uint32_t i = 0; i < lane->index; i++)
        offset += spool->lanes[i]->size;
    int fd = raw_open(spool->path, O_RDWR | O_NOFOLLOW);
    bool is_reserved = fd >= 0 && raw_reserve(fd, offset, lane->size - whole_pages(reserved));
    if (fd >= 0)
        raw_close(fd);
    /* A process that has changed its user can no longer open the file, but has the mapping. */
    int cause = errno;
    is_reserved = is_reserved || madvise((void *)lane, lane->size, POPULATE_WRITE) == 0;
    errno = cause;
    return is_reserved || fail_errno(error, "cannot extend the spool %s", spool->path);
}

/* The scratch memory: a chunk's content, the chunk, and the compressor's workspace. */
static size_t scratch_part_size(void)
{
    return whole_pages(CHUNK_HEADER_SIZE + table_encoded_bound(LANE_MAX_SIZE) + CHUNK_TRAILER_SIZE);
}

size_t spool_scratch_size(void)
{
    return 2 * scratch_part_size() + chunk_workspace_size();
}

static bool map_scratch(struct spool *spool, struct error *error)
{
    if (!spool->scratch)
        spool->scratch = map(-1, 0, spool_scratch_size());
    return spool->scratch || fail_errno(error, "cannot map memory to compress in");
}

static bool append_chunk(const struct spool *spool, struct chunk_header header, uint8_t *scratch,
                         size_t size, struct error *error)
{
    uint8_t *chunk = scratch + scratch_part_size();
    header.stream = spool->header->stream;
    header.kind |= spool->header->destination.is_copy ? CHUNK_IS_COPY : 0;
    size = chunk_pack(header, scratch, size, chunk + scratch_part_size(), chunk);
    return ring_has_lane(&spool->header->ring, header.lane)
               ? ring_append(&spool->header->ring, &spool->header->destination, chunk, size, error)
               : destination_append(&spool->header->destination, chunk, size, error);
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
    if (!append_chunk(spool, header, scratch, size, error))
        return false;
    lane->state = (uint64_t)(header.sequence + 1) << 32;
    return true;
}

static bool drain_lane(struct spool *spool, struct lane *lane, struct error *error)
{
    uint64_t state = state_of(lane);
    if (bytes_used(state) == 0)
        return true;
    size_t columns_size;
    size_t size =
        table_encode(lane->rows, bytes_used(state), lane->width, spool->scratch, &columns_size);
    struct chunk_header header = {
        .sequence = next_sequence(state),
        /* Readers find blocks by these columns, without decompressing anything. */
        .plain_size = lane->kind == CHUNK_BLOCKS ? columns_size : 0,
        .packing = lane->kind == CHUNK_BLOCKS ? PACKING_BULK : PACKING_GENERAL,
    };
    return spool_append(spool, lane, header, spool->scratch, size, error);
}

bool spool_drain(struct spool *spool, const struct lane *lane, struct error *error)
{
    bool ok = map_scratch(spool, error);
    for (uint32_t i = 0; ok && i <= lane->index; i++)
        ok = drain_lane(spool, spool->lanes[i], error);
    return ok;
}

static struct staged_row *free_row(struct lane *lane)
{
    return (struct staged_row *)(lane->rows + bytes_used(state_of(lane)) / 8);
}

struct staged_row *spool_reserve(struct spool *spool, struct lane *lane, size_t tail_size,
                                 struct error *error)
{
    size_t needed = sizeof *lane + staged_row_size(lane->width, tail_size);
    if (needed > lane->size) {
        error_set(error, "a record of %zu bytes is too large", tail_size);
        return NULL;
    }
    if (bytes_used(state_of(lane)) + needed > lane->size &&
        !(has_space(spool->header, error) && spool_drain(spool, lane, error)))
        return NULL;
    return free_row(lane);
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
    if (ring->first_lane && !ring_flush(ring, &spool->header->destination, spool->scratch,
                                        scratch_part_size(), flushed, error))
        return false;
    uint8_t *at = put_varint(put_ending(spool->scratch, ending), spool->header->lane_count);
    for (uint32_t i = 0; i < spool->header->lane_count; i++)
        at = put_varint(at, ring_has_lane(ring, i) ? flushed[i - ring->first_lane]
                                                   : next_sequence(state_of(spool->lanes[i])));
    return append_chunk(spool, (struct chunk_header){.kind = CHUNK_END, .lane = END_LANE},
                        spool->scratch, (size_t)(at - spool->scratch), error);
}

/* What the keeper saved can go once the last leader on the node has ended whole. */
static void stop_keeping(const struct destination *destination)
{
    if (!destination->place.launch || stage_remove_folder(destination))
        side_folder_remove_saved(destination);
}

bool spool_finish(struct spool *spool, spool_flusher *flush, struct error *error)
{
    const struct spool_header *header = spool->header;
    uint32_t count = header->lane_count;
    bool is_dropped =
        header->is_optional && (header->stream == header->destination.owner ||
                                (header->ending.kind == ENDING_EXIT && header->ending.status == 0));
    bool ok = is_dropped || (map_scratch(spool, error) &&
                             (count == 0 || spool_drain(spool, spool->lanes[count - 1], error)) &&
                             (!flush || flush(spool, error)) && append_end(spool, error));
    /* Even a recording that could not be completed is worth having under its name. */
    if (header->is_leader)
        ok = destination_publish(&header->destination, error) && ok;
    debug(DEBUG_STORE, "the stream of process %d %s%s", header->pid,
          !ok          ? "cannot be finished: "
          : is_dropped ? "is dropped, being empty"
                       : "is finished",
          ok ? "" : error->text);
    if (ok && spool->path[0])
        raw_unlink(spool->path);
    if (ok)
        ring_remove(&header->ring, &header->destination);
    if (ok && header->is_leader)
        stop_keeping(&header->destination);
    return ok;
}

void spool_release(struct spool *spool)
{
    for (size_t i = 0; spool->lanes && i < SPOOL_MAX_LANES && spool->lanes[i]; i++)
        munmap(spool->lanes[i], spool->lanes[i]->size);
    if (spool->lanes)
        munmap(spool->lanes, LANE_LIST_SIZE);
    if (spool->header)
        munmap(spool->header, whole_pages(sizeof *spool->header));
    if (spool->scratch)
        munmap(spool->scratch, spool_scratch_size());
    memset(spool, 0, offsetof(struct spool, path));
}
