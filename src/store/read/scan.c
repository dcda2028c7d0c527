#include "store/read/scan.h"

#include "base/app/progress.h"
#include "store/format/hash.h"
#include "store/read/read_ahead.h"

#include <errno.h>
#include <unistd.h>

enum {
    SEARCH_WINDOW = 4 << 10,
};

struct scan {
    int fd;
    uint64_t size;
    enum scan_depth depth;
    struct read_ahead window;
    int read_error;
};

/* As much of `size` bytes as the file has; valid until the next read. */
static struct cursor read_at(struct scan *scan, uint64_t offset, size_t size)
{
    size = min_u64(size, range_size((struct range){offset, scan->size}));
    const uint8_t *bytes = read_ahead(&scan->window, scan->fd, offset, size);
    scan->read_error = bytes ? scan->read_error : errno;
    return bytes ? cursor_over(bytes, size) : cursor_over("", 0);
}

static bool has_header_at(struct scan *scan, uint64_t offset, struct chunk_header *header)
{
    return chunk_parse_header(read_at(scan, offset, CHUNK_HEADER_SIZE), header);
}

static bool has_trailer(struct scan *scan, const struct chunk_header *header, uint64_t offset)
{
    struct cursor trailer =
        read_at(scan, offset + chunk_size(header) - CHUNK_TRAILER_SIZE, CHUNK_TRAILER_SIZE);
    return cursor_uint(&trailer, 8) == header->header_checksum && !trailer.failed;
}

static bool has_intact_payload(struct scan *scan, const struct chunk_header *header,
                               uint64_t offset)
{
    struct cursor payload = read_at(scan, offset + CHUNK_HEADER_SIZE, chunk_payload_size(header));
    return checksum_of(payload.at, payload.left) == header->payload_checksum;
}

/* The offset of the first intact header from `offset` on, or the end of the file. */
static uint64_t find_header(struct scan *scan, uint64_t offset)
{
    for (; offset < scan->size && !scan->read_error; offset += SEARCH_WINDOW) {
        struct cursor window = read_at(scan, offset, SEARCH_WINDOW + CHUNK_HEADER_SIZE - 1);
        const uint8_t *start = window.at, *found;
        while ((found = memmem(window.at, window.left, chunk_magic, CHUNK_MAGIC_SIZE))) {
            struct chunk_header header;
            cursor_take(&window, (size_t)(found - window.at));
            if (chunk_parse_header(window, &header))
                return offset + (uint64_t)(found - start);
            cursor_take(&window, 1);
        }
    }
    return scan->size;
}

static bool is_start_of_header(struct scan *scan, struct range bytes)
{
    struct cursor start = read_at(scan, bytes.start, min_u64(range_size(bytes), CHUNK_MAGIC_SIZE));
    return range_size(bytes) < CHUNK_HEADER_SIZE && memcmp(start.at, chunk_magic, start.left) == 0;
}

static struct damage measure_damage(struct scan *scan, uint64_t offset)
{
    struct damage damage = {.bytes.start = offset};
    bool has_header = has_header_at(scan, offset, &damage.header);
    if (has_header && has_trailer(scan, &damage.header, offset)) {
        damage.kind = DAMAGE_ALTERED;
        damage.bytes.end = offset + chunk_size(&damage.header);
    } else if (has_header) {
        damage.bytes.end = find_header(scan, offset + 1);
        bool is_short = range_size(damage.bytes) < chunk_size(&damage.header);
        damage.kind = is_short ? DAMAGE_CUT : DAMAGE_ALTERED;
    } else {
        damage.header = (struct chunk_header){0};
        damage.bytes.end = find_header(scan, offset + 1);
        damage.kind = is_start_of_header(scan, damage.bytes) ? DAMAGE_CUT : DAMAGE_NO_CHUNK;
    }
    damage.ends_file = damage.bytes.end == scan->size;
    return damage;
}

static bool scan_chunks(struct scan *scan, const struct scan_observer *observer,
                        struct error *error)
{
    for (uint64_t offset = 0; offset < scan->size && !scan->read_error;) {
        progress_show("reading", offset, scan->size);
        struct chunk_header header;
        bool has_header = has_header_at(scan, offset, &header);
        if (has_header && header.version > FORMAT_VERSION)
            return fail(error, "it is in format version %u, and this weft reads up to version %u",
                        header.version, FORMAT_VERSION);
        if (has_header && has_trailer(scan, &header, offset) &&
            (scan->depth == SCAN_HEADERS || has_intact_payload(scan, &header, offset))) {
            observer->chunk(observer->context, &header, offset);
            offset += chunk_size(&header);
        } else {
            struct damage damage = measure_damage(scan, offset);
            observer->damage(observer->context, &damage);
            offset = damage.bytes.end;
        }
    }
    errno = scan->read_error;
    return !scan->read_error || fail_errno(error, "cannot read");
}

bool scan_file(int fd, uint64_t size, enum scan_depth depth, const struct scan_observer *observer,
               struct error *error)
{
    struct scan scan = {.fd = fd, .size = size, .depth = depth};
    bool ok = scan_chunks(&scan, observer, error);
    progress_clear();
    bytes_free(&scan.window.held);
    return ok;
}
