/* Fills and moves buffers as the program did: a write with no sync replays with no sync. */
#include "replay/xrt/actions.h"

#include "accel/model/rules.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static uint8_t *mapping_of(const struct player *player, const struct object *buffer,
                           uint64_t offset, struct error *error)
{
    uint8_t *host = replica_of(player, buffer->memory->id)->host;
    if (host)
        return host + buffer->range.start + offset;
    error_set(error, "the host has no mapping of it");
    return NULL;
}

static uint8_t *own_buffer(struct player *player, size_t size)
{
    player->buffer.size = 0;
    require_memory(bytes_extend(&player->buffer, size));
    return player->buffer.data;
}

static bool is_call(const struct step *step)
{
    return step->object->kind == EVENT_BUFFER &&
           (cause_of(&step->event) == DATA_CALL ||
            (is_recorders_own(&step->event) && (step->object->buffer_mode & BUFFER_IS_UNMAPPED)));
}

static bool sync_range(struct player *player, const struct event *event, enum sync_mode direction,
                       struct error *error)
{
    return xrt_call(BO_SYNC,
                    WORDS(handle_of(player, event->object), direction, event->size, event->offset),
                    NULL, error);
}

/* Hashing what is there already is quicker than unpacking it again. */
static bool fill_mapping(struct player *player, const struct step *step, struct error *error)
{
    struct replica *memory = replica_of(player, memory_of(step));
    struct blob blob = {step->tail, step->event.size};
    uint8_t *at = mapping_of(player, step->object, step->event.offset, error);
    bool is_used = step->range.end <= memory->filled;
    if (!at)
        return false;
    memory->filled = max_u64(memory->filled, step->range.end);
    for (struct block block; blob_next(&blob, &block); at += block.size) {
        if (is_used && block.size == BLOCK_SIZE && block.form == BLOCK_HASHED &&
            hash_equals(hash_of(at, block.size), block.hash))
            continue;
        const uint8_t *bytes = block_read(player->blobs, &block, error);
        if (!bytes)
            return false;
        memcpy(at, bytes, block.size);
    }
    return true;
}

/* No sync follows these: it came before the bytes were known, or before the recording. */
static bool needs_own_sync(const struct event *event)
{
    return cause_of(event) == DATA_LATE || cause_of(event) == DATA_RESTORED;
}

/* Only in shared memory are the host's bytes those that the frames have left. */
static bool judge_write(struct player *player, const struct step *step, struct error *error)
{
    if (!(step->object->buffer_mode & BUFFER_IS_SHARED))
        return true;
    uint8_t *bytes = mapping_of(player, step->object, step->event.offset, error);
    if (bytes && (step->event.mode & (DATA_IS_RESULT | DATA_MAY_BE_RESULT)))
        return verifier_compare_shared(&player->verifier, step, bytes, player->blobs, error);
    if (bytes && cause_of(&step->event) == DATA_SCAN)
        verifier_check_for_late_write(&player->verifier, step, bytes, player->blobs);
    return bytes;
}

/* A part of a file, on its way into a mapping. */
struct file_part {
    int fd;
    uint8_t *mapping;
    struct range range;
    bool is_read;
};

static void *read_part(void *context)
{
    struct file_part *part = context;
    part->is_read = read_exactly(part->fd, part->mapping + part->range.start,
                                 range_size(part->range), part->range.start);
    return NULL;
}

/* Copying is nearly all of such a replay's time, so a second thread takes half. */
static bool fill_from_file(struct player *player, const struct step *step, struct error *error)
{
    struct cursor tail = step->tail;
    const char *path = cursor_text(&tail);
    uint8_t *mapping = mapping_of(player, step->object, step->event.offset, error);
    int fd = mapping ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW) : -1;
    if (fd < 0)
        return mapping && fail_errno(error, "cannot open %s", path);
    uint64_t size = step->event.size, half = size / 2 / BLOCK_SIZE * BLOCK_SIZE;
    struct file_part parts[] = {{fd, mapping, .range = {0, half}},
                                {fd, mapping, .range = {half, size}}};
    pthread_t helper;
    bool has_helper = pthread_create(&helper, NULL, read_part, &parts[1]) == 0;
    read_part(&parts[0]);
    if (has_helper)
        pthread_join(helper, NULL);
    else
        read_part(&parts[1]);
    close(fd);
    return (parts[0].is_read && parts[1].is_read) || fail(error, "cannot read all of %s", path);
}

bool write_data(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if ((event->mode & DATA_IS_IN_FILE) && player->shared->reads_files)
        return fill_from_file(player, step, error) &&
               sync_range(player, event, SYNC_TO_DEVICE, error);
    if (!has_blob(event))
        return true;
    if (!judge_write(player, step, error))
        return false;
    if (is_flushed_result(event))
        return true;
    if (is_call(step)) {
        uint8_t *bytes = own_buffer(player, event->size);
        return blob_read(player->blobs, (struct blob){step->tail, event->size}, bytes, error) &&
               xrt_call(
                   BO_WRITE,
                   WORDS(handle_of(player, event->object), (word)bytes, event->size, event->offset),
                   NULL, error);
    }
    bool needs_sync = needs_own_sync(event) && step->object->kind == EVENT_BUFFER;
    return fill_mapping(player, step, error) &&
           (!needs_sync || sync_range(player, event, SYNC_TO_DEVICE, error));
}

bool relocate_pointer(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (!is_pointer(event))
        return true;
    word address;
    uint8_t *place = mapping_of(player, step->other, event->offset, error);
    if (!place || !xrt_call(BO_ADDRESS, WORDS(handle_of(player, event->object)), &address, error))
        return false;
    put_uint(place, address + event->value, POINTER_SIZE);
    player->shared->counts.relocated_addresses++;
    return !needs_own_sync(event) ||
           sync_range(
               player,
               &(struct event){.object = event->other, .offset = event->offset, POINTER_SIZE},
               SYNC_TO_DEVICE, error);
}

bool sync_buffer(struct player *player, const struct step *step, struct error *error)
{
    return sync_range(player, &step->event,
                      step->event.mode == SYNC_TO_DEVICE ? SYNC_TO_DEVICE : SYNC_FROM_DEVICE,
                      error);
}

static const uint8_t *call_read(struct player *player, uint64_t buffer, uint64_t offset,
                                uint64_t size, struct error *error)
{
    uint8_t *bytes = own_buffer(player, size);
    return xrt_call(BO_READ, WORDS(handle_of(player, buffer), (word)bytes, size, offset), NULL,
                    error)
               ? bytes
               : NULL;
}

const uint8_t *fetch_from_device(struct player *player, const struct object *buffer,
                                 uint64_t offset, uint64_t size, struct error *error)
{
    if (buffer->buffer_mode & BUFFER_IS_UNMAPPED)
        return call_read(player, buffer->id, offset, size, error);
    uint8_t *host = mapping_of(player, buffer, offset, error);
    if (!host)
        return NULL;
    const uint8_t *device =
        player->read_software_device ? player->read_software_device(host, size) : NULL;
    if (device || buffer->kind != EVENT_BUFFER)
        return device ?: host;
    uint8_t *scratch = buffer->buffer_mode & BUFFER_IS_SHARED ? NULL : own_buffer(player, 2 * size);
    if (scratch)
        memcpy(scratch + size, host, size);
    if (!sync_range(player, &(struct event){.object = buffer->id, .offset = offset, size},
                    SYNC_FROM_DEVICE, error))
        return NULL;
    if (!scratch || memcmp(scratch + size, host, size) == 0)
        return host;
    memcpy(scratch, host, size);
    memcpy(host, scratch + size, size);
    return scratch;
}

static bool compare_digest(struct player *player, const struct step *step, struct error *error)
{
    const uint8_t *bytes =
        fetch_from_device(player, step->object, step->event.offset, step->event.size, error);
    if (bytes)
        verifier_compare_digest(&player->verifier, step, bytes);
    return bytes;
}

bool read_data(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (is_digest(event))
        return compare_digest(player, step, error);
    if (!shows_results(step) && !(is_call(step) && has_blob(event)))
        return true;
    if (cause_of(event) == DATA_SCAN) {
        uint8_t *mapping = mapping_of(player, step->object, event->offset, error);
        return mapping &&
               verifier_compare_shared(&player->verifier, step, mapping, player->blobs, error);
    }
    const uint8_t *bytes =
        is_recorders_own(event)
            ? fetch_from_device(player, step->object, event->offset, event->size, error)
        : is_call(step) ? call_read(player, event->object, event->offset, event->size, error)
                        : mapping_of(player, step->object, event->offset, error);
    return bytes && (!shows_results(step) ||
                     verifier_compare(&player->verifier, step, bytes, player->blobs, error));
}

bool copy_buffer(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    return xrt_call(BO_COPY,
                    WORDS(handle_of(player, event->object), handle_of(player, event->other),
                          event->size, event->value, event->offset),
                    NULL, error);
}
