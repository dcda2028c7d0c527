#include "device/memory.h"

#include "base/containers/idmap.h"
#include "base/containers/spans.h"
#include "device/lock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HEAP_ADDRESS = 1 << 26,
    MAX_HEAP_SIZE = 1 << 29,
    MAP_OFFSET_PER_HANDLE = 1 << 16,
    MAX_BUFFER_BITS = 44,
};

static struct idmap by_handle;
static struct spans by_device_address = {.value_size = sizeof(struct buffer *)};
static struct spans by_host_address = {.value_size = sizeof(struct buffer *)};
static uint32_t last_handle;
static bool is_shared;
/* Outside the heap an address is never used twice, so a stale one is an error and not a hit. They
 * are as high and as odd as the NPU's, so that no pair of counts or indices resembles one. */
static uint64_t next_address = 0x3a5c9e370000;

/* XRT maps the heap's pieces in a row, and finds a buffer in it by its device address. */
static struct {
    uint8_t *host;
    uint64_t size, next_offset;
} heap;

void memory_share_with_host(void)
{
    is_shared = true;
}

static uint64_t whole_pages(uint64_t size)
{
    uint64_t page = (uint64_t)getpagesize();
    return (size + page - 1) / page * page;
}

static struct range device_range(const struct buffer *buffer)
{
    return range_at(buffer->address, whole_pages(buffer->size));
}

static struct range host_range(const struct buffer *buffer)
{
    return range_at((uintptr_t)buffer->host, whole_pages(buffer->size));
}

static struct buffer *buffer_of(const struct span *piece)
{
    struct buffer *buffer = NULL;
    if (piece->value)
        memcpy(&buffer, piece->value, sizeof(struct buffer *));
    return buffer;
}

static struct buffer *buffer_covering(const struct spans *spans, struct range range)
{
    struct span piece;
    return spans_next(spans, &range, &piece) && range_is_empty(range) ? buffer_of(&piece) : NULL;
}

/* Other buffers may have taken over parts of the range since. */
static void forget_range(struct spans *spans, struct range range, const struct buffer *buffer)
{
    for (struct span piece; spans_next(spans, &range, &piece);)
        if (buffer_of(&piece) == buffer)
            spans_set(spans, piece.range, NULL);
}

struct buffer *memory_by_handle(uint64_t handle)
{
    return idmap_get(&by_handle, handle);
}

struct buffer *memory_by_address(uint64_t address)
{
    struct buffer *buffer = buffer_covering(&by_device_address, range_at(address, 1));
    return buffer && address - buffer->address < buffer->size ? buffer : NULL;
}

struct buffer *buffer_hold(struct buffer *buffer)
{
    if (buffer)
        buffer->references++;
    return buffer;
}

/* Its memory comes from an mmap of the device. */
static bool is_mapped_here(const struct buffer *buffer)
{
    return !buffer->is_user_memory && buffer->type != BUFFER_IN_HEAP;
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer || --buffer->references > 0)
        return;
    forget_range(&by_host_address, host_range(buffer), buffer);
    if (buffer->packet.words)
        munmap(buffer->packet.words, buffer->size);
    if (buffer->owner)
        buffer_release(buffer->owner);
    else if (!is_shared)
        free(buffer->device);
    else if (buffer->device && is_mapped_here(buffer) && !buffer->packet.words)
        munmap(buffer->device, buffer->size);
    free(buffer);
}

static bool find_heap_room(uint64_t from, uint64_t size, uint64_t *offset)
{
    struct range rest = {HEAP_ADDRESS + from, HEAP_ADDRESS + heap.size};
    for (struct span piece; spans_next(&by_device_address, &rest, &piece);)
        if (!piece.value && range_size(piece.range) >= size) {
            *offset = piece.range.start - HEAP_ADDRESS;
            return true;
        }
    return false;
}

static int place_in_heap(struct buffer *buffer)
{
    uint64_t size = whole_pages(buffer->size), offset;
    if (!heap.host)
        return EINVAL;
    if (!find_heap_room(heap.next_offset, size, &offset) && !find_heap_room(0, size, &offset))
        return EAGAIN; /* XRT adds a piece to the heap and asks again */
    heap.next_offset = offset + size;
    buffer->address = HEAP_ADDRESS + offset;
    buffer->host = memset(heap.host + offset, 0, size);
    return 0;
}

static int extend_heap(struct buffer *piece)
{
    if (piece->size > MAX_HEAP_SIZE - heap.size)
        return ENOSPC;
    piece->address = HEAP_ADDRESS + heap.size;
    return 0;
}

static bool give_device_memory(struct buffer *buffer)
{
    if (buffer->is_user_memory)
        buffer->owner = buffer_hold(buffer_covering(&by_host_address, host_range(buffer)));
    if (buffer->owner) {
        buffer->device = buffer->owner->device + (buffer->host - buffer->owner->host);
        return true;
    }
    buffer->device = is_shared ? buffer->host : calloc(1, whole_pages(buffer->size));
    return (is_shared || buffer->device) &&
           (!buffer->host || spans_set(&by_host_address, host_range(buffer), &buffer));
}

static int place(struct buffer *buffer)
{
    if (buffer->type == BUFFER_HEAP)
        return extend_heap(buffer);
    if (buffer->type == BUFFER_IN_HEAP) {
        int failure = place_in_heap(buffer);
        if (failure)
            return failure;
    } else {
        buffer->address = next_address;
        next_address += whole_pages(buffer->size + 1);
    }
    bool ok =
        give_device_memory(buffer) && spans_set(&by_device_address, device_range(buffer), &buffer);
    return ok ? 0 : ENOMEM;
}

static bool read_request(const struct create_buffer_request *request, struct buffer *buffer)
{
    *buffer = (struct buffer){.type = request->type, .size = request->size, .references = 1};
    const struct user_memory_table *table = (const void *)(uintptr_t)request->user_memory_table;
    if (table) {
        if (table->range_count != 1 || !table->first_address || request->type != BUFFER_SHARED)
            return false;
        buffer->is_user_memory = true;
        buffer->host = (uint8_t *)(uintptr_t)table->first_address;
        buffer->size = table->first_size;
    }
    return request->type >= BUFFER_SHARED && request->type <= BUFFER_COMMAND && buffer->size > 0 &&
           buffer->size >> MAX_BUFFER_BITS == 0;
}

static void withdraw(struct buffer *buffer)
{
    forget_range(&by_device_address, device_range(buffer), buffer);
    buffer_release(buffer);
}

int memory_create(struct create_buffer_request *request)
{
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return ENOMEM;
    int failure = read_request(request, buffer) ? place(buffer) : EINVAL;
    do
        buffer->handle = ++last_handle;
    while (buffer->handle == 0 || memory_by_handle(buffer->handle));
    if (!failure && !idmap_put(&by_handle, buffer->handle, buffer))
        failure = ENOMEM;
    if (failure)
        withdraw(buffer);
    else
        request->handle = buffer->handle;
    return failure;
}

int memory_describe(struct describe_buffer_request *request)
{
    const struct buffer *buffer = memory_by_handle(request->handle);
    if (!buffer)
        return ENOENT;
    request->map_offset =
        is_mapped_here(buffer) ? (uint64_t)buffer->handle * MAP_OFFSET_PER_HANDLE : NO_ADDRESS;
    request->host_address = buffer->host ? (uintptr_t)buffer->host : NO_ADDRESS;
    request->device_address = buffer->address;
    return 0;
}

int memory_close(uint32_t handle)
{
    struct buffer *buffer = idmap_remove(&by_handle, handle);
    if (!buffer)
        return EINVAL;
    /* The pieces go together, when XRT closes the device. */
    if (buffer->type == BUFFER_HEAP)
        memset(&heap, 0, sizeof heap);
    withdraw(buffer);
    return 0;
}

static void *map_anonymous(void *address, size_t size, int protection, int flags)
{
    void *memory = mmap(address, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Maps shared memory a second time: at `address`, or anywhere if that is NULL. */
static void *map_again(void *memory, size_t size, void *address)
{
    void *copy = mremap(memory, 0, size, MREMAP_MAYMOVE | (address ? MREMAP_FIXED : 0), address);
    return copy == MAP_FAILED ? NULL : copy;
}

/* The device keeps a mapping of its own, since XRT unmaps the host's even while a command runs. */
static void *map_for_both(struct buffer *buffer, void *address)
{
    void *own = map_anonymous(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED);
    if (!own)
        return NULL;
    void *host = map_again(own, buffer->size, address);
    if (!host) {
        munmap(own, buffer->size);
        return NULL;
    }
    if (buffer->type == BUFFER_COMMAND)
        packet_start(&buffer->packet, own, buffer->size);
    if (is_shared)
        buffer->device = own;
    return host;
}

static int join_heap(const struct buffer *piece)
{
    if (heap.size == 0)
        heap.host = piece->host;
    if (piece->address != HEAP_ADDRESS + heap.size || piece->host != heap.host + heap.size)
        return EINVAL;
    heap.size += piece->size;
    return 0;
}

int memory_map(void **address, size_t size, int protection, bool fixed, uint64_t offset)
{
    struct buffer *buffer = memory_by_handle(offset / MAP_OFFSET_PER_HANDLE);
    if (!buffer || offset % MAP_OFFSET_PER_HANDLE || buffer->host ||
        whole_pages(size) != whole_pages(buffer->size))
        return EINVAL;
    buffer->host =
        buffer->type == BUFFER_COMMAND || (is_shared && buffer->type == BUFFER_SHARED)
            ? map_for_both(buffer, fixed ? *address : NULL)
            : map_anonymous(*address, size, protection, MAP_PRIVATE | (fixed ? MAP_FIXED : 0));
    if (!buffer->host)
        return errno;
    *address = buffer->host;
    if (buffer->type == BUFFER_HEAP)
        return join_heap(buffer);
    return spans_set(&by_host_address, host_range(buffer), &buffer) ? 0 : ENOMEM;
}

static bool has_no_page_yet(const struct buffer *buffer)
{
    unsigned char resident[1024];
    uint64_t page = (uint64_t)getpagesize(), step = sizeof resident * page;
    for (uint64_t offset = 0; offset < buffer->size; offset += step) {
        uint64_t size = min_u64(step, whole_pages(buffer->size) - offset);
        if (mincore(buffer->host + offset, size, resident) != 0)
            return false;
        for (uint64_t i = 0; i < size / page; i++)
            if (resident[i] & 1)
                return false;
    }
    return true;
}

/* XRT syncs each shared buffer whole as it makes it. For user memory, that is the only time the
 * driver hears the exact size. For other memory it would copy zeros, perhaps gigabytes of them. */
static bool first_sync_needs_copy(struct buffer *buffer, const struct sync_buffer_request *request)
{
    buffer->was_synced = true;
    if (buffer->type != BUFFER_SHARED || request->from_device || request->offset != 0)
        return true;
    if (!buffer->is_user_memory)
        return !is_shared && !has_no_page_yet(buffer);
    if (whole_pages(request->size) == buffer->size)
        buffer->size = request->size;
    return true;
}

int memory_sync(const struct sync_buffer_request *request)
{
    struct buffer *buffer = memory_by_handle(request->handle);
    if (!buffer)
        return ENOENT;
    if (!buffer->host || !buffer->device ||
        !fits_within(request->offset, request->size, buffer->size))
        return EINVAL;
    if ((!buffer->was_synced && !first_sync_needs_copy(buffer, request)) || is_shared)
        return 0;
    uint8_t *host = buffer->host + request->offset, *device = buffer->device + request->offset;
    buffer_hold(buffer);
    device_unlock();
    memcpy(request->from_device ? host : device, request->from_device ? device : host,
           request->size);
    device_lock();
    buffer_release(buffer);
    return 0;
}

const void *memory_behind(const void *host, size_t size)
{
    const struct buffer *buffer =
        buffer_covering(&by_host_address, range_at((uintptr_t)host, size));
    if (!buffer || is_shared)
        return buffer ? host : NULL;
    return buffer->device + ((const uint8_t *)host - buffer->host);
}

static void copy_packet_for_child(struct buffer *buffer)
{
    void *copy = map_anonymous(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED);
    if (!copy)
        return;
    memcpy(copy, buffer->packet.words, buffer->size);
    map_again(copy, buffer->size, buffer->packet.words);
    map_again(copy, buffer->size, buffer->host);
    munmap(copy, buffer->size);
}

void memory_part_from_parent(void)
{
    struct buffer *buffer;
    for (size_t position = 0; (buffer = idmap_next(&by_handle, &position));)
        if (buffer->packet.words)
            copy_packet_for_child(buffer);
}
