#include "store/write/spool_memory.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "store/format/table.h"

#include <linux/futex.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>

/* "weftspl4": the last character changes with the layout of the file. */
#define SPOOL_MAGIC 0x346c707374666577ULL

#define POPULATE_WRITE 23 /* MADV_POPULATE_WRITE, which older headers lack */

#define LANE_LIST_SIZE (SPOOL_MAX_LANES * sizeof(struct lane *))

enum {
    FIRST_SIZE = 1 << 20, /* the lanes of most processes fit in their first mapping */
    FIRST_LANES = 5,      /* whose first pages are granted with the header */
};

void *spool_map(int fd, uint64_t offset, size_t size)
{
    void *memory = raw_map(fd, offset, size);
    /* A child that kept the mapping would keep the lock too. */
    if (memory)
        KERNEL(madvise, (uintptr_t)memory, size, MADV_DONTFORK);
    return memory;
}

/* The kernel's own store fails where ours would raise a signal. Before Linux 5.14, a futex
 * operation that adds 0 is the way to ask for one. */
static bool back_pages(const struct spool *spool, uint8_t *start, size_t size)
{
    if (!spool->path[0] || (start >= (uint8_t *)spool->header && start + size <= spool->backed_end))
        return true;
    long answer = KERNEL(madvise, (uintptr_t)start, size, POPULATE_WRITE);
    bool is_unknown = answer == -EINVAL || answer == -EPERM;
    for (uintptr_t at = (uintptr_t)start; is_unknown && at < (uintptr_t)start + size;
         at += whole_pages(1)) {
        answer = KERNEL(futex, at, FUTEX_WAKE_OP, 0, 0, at, FUTEX_OP(FUTEX_OP_ADD, 0, 0, 0));
        is_unknown = answer >= 0;
    }
    return with_errno(answer == -EFAULT ? -ENOSPC : answer) >= 0;
}

bool spool_back(const struct spool *spool, void *start, uint32_t capacity, uint32_t *backed,
                size_t size, enum spool_need need)
{
    if (size <= *backed)
        return true;
    uint32_t wanted = min_u64(max_u64(whole_pages(size), 2ULL * *backed), capacity);
    if (!spool_share_allows(spool->path, wanted - *backed, need) ||
        !back_pages(spool, (uint8_t *)start + *backed, wanted - *backed))
        return false;
    *backed = wanted;
    return true;
}

void spool_back_ahead(struct spool *spool)
{
    uint8_t *start = (uint8_t *)spool->header;
    size_t size =
        spool->uses_outbox && spool->file_size == FIRST_SIZE ? FIRST_SIZE : spool->header->size;
    if (spool_share_allows(spool->path, size, NEED_TO_RECORD) && back_pages(spool, start, size))
        spool->backed_end = start + size;
}

static bool prepare(struct spool *spool, const char *path, struct error *error)
{
    memset(spool, 0, offsetof(struct spool, path));
    snprintf(spool->path, sizeof spool->path, "%s", path ? path : "");
    spool->lanes = spool_map(-1, 0, LANE_LIST_SIZE);
    return spool->lanes || fail_errno(error, "cannot map memory for a spool");
}

/* The lock belongs to the open file, which the mapping keeps open until exit or exec. A sweeper
 * that comes before the lock takes the empty file for a dead process's, and removes it. */
static int create_locked(const char *path)
{
    for (;;) {
        int fd = raw_open(path, O_RDWR | O_CREAT | O_EXCL);
        struct stat status;
        if (fd < 0 || RAW(flock, fd, LOCK_EX) != 0 || !raw_stat(fd, "", &status) ||
            status.st_nlink > 0)
            return fd;
        raw_close(fd);
    }
}

static bool map_start(struct spool *spool, int fd, uint64_t size)
{
    spool->spare = spool_map(fd, 0, size);
    spool->spare_end = spool->spare ? spool->spare + size : NULL;
    spool->file_size = size;
    return spool->spare;
}

static bool create_file(struct spool *spool, uint32_t backed, uint64_t size)
{
    int fd = create_locked(spool->path);
    if (fd < 0)
        return false;
    bool is_made =
        spool_share_allows(spool->path, backed + FIRST_LANES * whole_pages(1), NEED_TO_RECORD) &&
        raw_extend(fd, size) && map_start(spool, fd, size) &&
        back_pages(spool, spool->spare, backed);
    if (!is_made)
        KERNEL(unlinkat, AT_FDCWD, (uintptr_t)spool->path);
    raw_close(fd);
    return is_made;
}

static void *take_spare(struct spool *spool, size_t size)
{
    spool->spare += size;
    return spool->spare - size;
}

bool spool_create(struct spool *spool, const char *path, const struct destination *destination,
                  uint64_t stream, struct error *error)
{
    bool is_owner = stream == destination->owner;
    bool has_outbox = path && !is_owner && raw_is_within_size_limit(FIRST_SIZE);
    uint32_t backed = outbox_offset() + (is_owner ? whole_pages(sizeof(struct collector)) : 0);
    if (!prepare(spool, path, error))
        return false;
    if (!(path ? create_file(spool, backed, has_outbox ? FIRST_SIZE : backed)
               : map_start(spool, -1, backed))) {
        spool_unmap(spool);
        return fail_errno(error, "cannot create the spool %s", spool->path);
    }
    uint32_t size = backed + (has_outbox ? OUTBOX_SIZE : 0);
    spool->uses_outbox = has_outbox;
    spool->header = take_spare(spool, size);
    spool->header->stream = spool->header->ring.stream = stream;
    spool->header->size = size;
    spool->header->pid = getpid();
    spool->header->is_leader = is_owner;
    spool->header->destination = *destination;
    spool->header->magic = SPOOL_MAGIC;
    return true;
}

static size_t spare_size(const struct spool *spool)
{
    return (size_t)(spool->spare_end - spool->spare);
}

static bool is_whole_pages_within(uint32_t size, size_t most)
{
    return size > 0 && size == whole_pages(size) && size <= most;
}

/* Each head is read from the file first, since that of a damaged spool may lie in a hole. */
static bool find_parts(struct spool *spool, int fd, const struct spool_header *header)
{
    const struct destination *destination = &header->destination;
    if (header->magic != SPOOL_MAGIC || header->size < outbox_offset() ||
        !is_whole_pages_within(header->size, spare_size(spool)) ||
        !memchr(destination->path, 0, sizeof destination->path) ||
        !memchr(destination->place.stage, 0, sizeof destination->place.stage))
        return false;
    spool->header = take_spare(spool, header->size);
    spool->header->outbox.is_being_filled = false;
    spool->uses_outbox =
        header->size == outbox_offset() + OUTBOX_SIZE && header->outbox.backed <= OUTBOX_SIZE;
    for (uint32_t i = 0; i < header->lane_count; i++) {
        struct lane lane;
        if (i == SPOOL_MAX_LANES ||
            raw_read_at(fd, &lane, sizeof lane, spool->file_size - spare_size(spool)) !=
                sizeof lane ||
            lane.index != i || lane.width > TABLE_MAX_WIDTH ||
            !is_whole_pages_within(lane.size, min_u64(LANE_MAX_SIZE, spare_size(spool))) ||
            lane.backed > lane.size || sizeof lane + (uint32_t)lane.state > lane.size)
            return false;
        spool->lanes[i] = take_spare(spool, lane.size);
    }
    return true;
}

static enum spool_claim claim_file(struct spool *spool, int fd, struct error *error)
{
    struct stat status, named;
    /* Before we had the lock, the file may have been removed, or its name given to another. */
    if (RAW(flock, fd, LOCK_EX | LOCK_NB) != 0 || !raw_stat(fd, "", &status) ||
        !raw_stat(AT_FDCWD, spool->path, &named) || named.st_ino != status.st_ino)
        return CLAIM_IN_USE;
    /* A spool names the file to append to, so another user's must not steer our writes. */
    if (status.st_uid != geteuid()) {
        error_set(error, "%s belongs to another user", spool->path);
        return CLAIM_FAILED;
    }
    struct spool_header header = {0};
    bool has_header = raw_read_at(fd, &header, sizeof header, 0) == sizeof header;
    if (status.st_size <= FIRST_SIZE && strcmp(strrchr(spool->path, '.') ?: "", ".spool") == 0 &&
        (status.st_size == 0 || (has_header && header.magic == 0))) {
        raw_unlink(spool->path); /* its writer was killed before it had recorded anything */
        return CLAIM_IN_USE;
    }
    if (!has_header || !map_start(spool, fd, (uint64_t)status.st_size) ||
        !find_parts(spool, fd, &header)) {
        error_set(error, "%s is not a spool of this version of weft, or is damaged", spool->path);
        return CLAIM_FAILED;
    }
    return CLAIM_TAKEN;
}

enum spool_claim spool_claim(struct spool *spool, const char *path, struct error *error)
{
    int fd = raw_open(path, O_RDWR | O_NOFOLLOW);
    if (fd < 0) {
        error_set_errno(error, "%s", path);
        return errno == ENOENT ? CLAIM_IN_USE : CLAIM_FAILED;
    }
    enum spool_claim claim =
        prepare(spool, path, error) ? claim_file(spool, fd, error) : CLAIM_FAILED;
    raw_close(fd);
    if (claim != CLAIM_TAKEN)
        spool_unmap(spool);
    return claim;
}

/* A second mapping of the page before reaches the rest of the file without a descriptor. Valgrind
 * and qemu cannot make one. */
static uint8_t *map_more(const struct spool *spool, uint64_t offset, size_t size)
{
    if (!raw_is_within_size_limit(offset + size) ||
        RAW(truncate, (uintptr_t)spool->path, offset + size) != 0)
        return NULL;
    size_t page = whole_pages(1);
    uint32_t count = spool->header->lane_count;
    uintptr_t end = count ? (uintptr_t)spool->lanes[count - 1] + spool->lanes[count - 1]->size
                          : (uintptr_t)spool->header + spool->header->size;
    long again = KERNEL(mremap, end - page, 0, page + size, MREMAP_MAYMOVE);
    if (again >= 0) {
        raw_unmap((void *)again, page);
        return (uint8_t *)again + page;
    }
    int fd = raw_open(spool->path, O_RDWR | O_NOFOLLOW);
    uint8_t *memory = fd < 0 ? NULL : spool_map(fd, offset, size);
    if (fd >= 0)
        raw_close(fd);
    return memory;
}

static bool make_spare(struct spool *spool, size_t size)
{
    if (spare_size(spool) >= size)
        return true;
    uint64_t offset = spool->file_size - spare_size(spool);
    uint8_t *memory = spool->path[0] ? map_more(spool, offset, size) : spool_map(-1, 0, size);
    if (!memory)
        return false;
    if (spare_size(spool) > 0)
        raw_unmap(spool->spare, spare_size(spool));
    if (spool->backed_end == spool->spare_end)
        spool->backed_end = spool->spare;
    spool->spare = memory;
    spool->spare_end = memory + size;
    spool->file_size = offset + size;
    return true;
}

struct lane *spool_add_lane(struct spool *spool, uint16_t kind, uint8_t width, uint32_t size,
                            struct error *error)
{
    uint32_t index = spool->header->lane_count, page = whole_pages(1);
    if (index == SPOOL_MAX_LANES) {
        error_set(error, "the spool %s has reached its largest size", spool->path);
        return NULL;
    }
    size = whole_pages(size);
    if ((index >= FIRST_LANES && !spool_share_allows(spool->path, page, NEED_TO_RECORD)) ||
        !make_spare(spool, size) || !back_pages(spool, spool->spare, page)) {
        error_set_errno(error, "cannot extend the spool %s", spool->path);
        return NULL;
    }
    struct lane *lane = take_spare(spool, size);
    *lane = (struct lane){size, index, kind, width, .backed = spool->path[0] ? page : size};
    spool->lanes[index] = lane;
    spool->header->is_optional &= index == 0;
    spool->header->lane_count = index + 1;
    return lane;
}

/* Parts that touch go in one call. */
static void unmap_after(struct range *pending, const void *start, size_t size)
{
    if (pending->end != (uintptr_t)start) {
        if (!range_is_empty(*pending))
            raw_unmap((void *)pending->start, range_size(*pending));
        pending->start = (uintptr_t)start;
    }
    pending->end = (uintptr_t)start + size;
}

void spool_unmap(struct spool *spool)
{
    struct range pending = {0};
    if (spool->header)
        unmap_after(&pending, spool->header, spool->header->size);
    for (size_t i = 0; spool->lanes && i < SPOOL_MAX_LANES && spool->lanes[i]; i++)
        unmap_after(&pending, spool->lanes[i], spool->lanes[i]->size);
    unmap_after(&pending, spool->spare, spare_size(spool));
    unmap_after(&pending, spool->lanes, spool->lanes ? LANE_LIST_SIZE : 0);
    unmap_after(&pending, NULL, 0);
    memset(spool, 0, offsetof(struct spool, path));
}
