#include "probe/stacks/stack_frame.h"

#include "probe/core/arena.h"

struct stack_frame *stack_frame_new(uint64_t key)
{
    static atomic_uint count;
    struct stack_frame *frame = count < MOST_STACKS ? arena_take(sizeof *frame) : NULL;
    if (frame) {
        frame->node.key = key;
        count++;
    }
    return frame;
}
