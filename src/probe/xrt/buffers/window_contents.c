#include "probe/xrt/buffers/window_contents.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/contents.h"
#include "probe/xrt/buffers/device_bytes.h"
#include "probe/xrt/buffers/ledger.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"

#include <stdlib.h>

void window_contents_forget_all(void)
{
    size_t position = 0;
    for (struct memory *memory;
         contents_are_kept() && (memory = idmap_next(&registry.memories, &position));) {
        ledger_set(memory, (struct range){0, memory->size}, CONTENT_EARLIER);
        ledger_settle(memory, (struct range){0, memory->size});
        memory->is_earlier = true;
        memory->device_changes++;
    }
}

/* Another thread may be writing its next input, so the bytes are copied first and judged after.
 * What has changed since a look is the host's, and the look's digest stands for the result. */
static void take_final_shared(struct object *buffer, struct range range, uint8_t *scratch)
{
    const struct memory *memory = buffer->buffer.memory;
    bool has_looks = looks_at_buffers(probe_settings()->buffers);
    for (struct pieces pieces = {memory, .rest = range}; pieces_next(&pieces);) {
        struct range piece = pieces.piece;
        memcpy(scratch, memory->host + piece.start, range_size(piece));
        bool has_results = shadow_block_of(&memory->shadow, piece)->results,
             is_same = shadow_equals(&memory->shadow, memory->host, piece);
        if (is_same ? has_results : pieces.is_exposed || !has_looks)
            log_data(buffer_event(buffer, EVENT_READBACK, piece, DATA_FINAL), scratch);
    }
}

static void take_final(struct object *buffer, struct range rest)
{
    const struct memory *memory = buffer->buffer.memory;
    uint8_t *scratch = room_for_pieces(rest);
    for (struct range piece; scratch && next_event_piece(&rest, &piece);) {
        const uint8_t *device = device_bytes_read(buffer, piece, scratch);
        if (device && is_shared(memory))
            take_final_shared(buffer, piece, scratch);
        else if (device && (!memory->host ||
                            memcmp(memory->host + piece.start, device, range_size(piece)) != 0))
            log_data(buffer_event(buffer, EVENT_READBACK, piece, DATA_FINAL), device);
    }
    free(scratch);
}

/* What another thread's transfer has changed so far would pass for a frame's result. */
void window_contents_take_final(void)
{
    size_t position = 0;
    for (struct object *object;
         contents_are_kept() && (object = idmap_next(&registry.by_id, &position));)
        if (object->kind == EVENT_BUFFER && object->buffer.was_bound &&
            !object->buffer.memory->fills)
            buffer_each_free_part(object, object->buffer.reach, take_final);
}
