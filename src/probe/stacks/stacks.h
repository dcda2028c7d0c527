/* Takes this thread's stack and gives it a number, which the stream is told the meaning of. A
 * forked child inherits the numbers. All of this runs on the private stack. */
#pragma once

#include "probe/stacks/unwind.h"
#include "store/write/spool.h"

struct taken_stack {
    struct frame_list frames;
    bool has_python;
};

/* From outside the probe. stack_release must follow. */
void stack_take(struct taken_stack *stack, struct registers from);
/* While inside. 0 if it has no frames, or there is no room. */
uint16_t stack_declare(const struct taken_stack *stack, struct spool *spool);
void stack_release(const struct taken_stack *stack);
