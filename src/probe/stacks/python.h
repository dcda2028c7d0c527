/* Reads this thread's Python frames from the interpreter's memory, for CPython 3.9 to 3.14.
 *
 * Only the thread itself changes them, so they stand still while it is in a call, with or without
 * the GIL. Two things could upset that. A signal handler may have interrupted the interpreter, so
 * callers must rule that out. And as Python ends it frees the frames of its other threads, so it is
 * made to wait for whoever is reading. */
#pragma once

#include "probe/stacks/stack_frame.h"

enum {
    PYTHON_TEXTS_SIZE = 8 << 10,
};

/* Puts them in the place of the interpreter's own native frames. If it does, they stay valid until
 * python_finish_reading, which must follow. */
bool python_weave(struct frame_list *frames);
void python_finish_reading(void);

/* Writes the function and the path, each with a NUL, and gives their size. */
size_t python_describe(const struct listed_frame *frame, char texts[PYTHON_TEXTS_SIZE],
                       uint64_t *line);

/* Before the program unmaps memory. */
void python_await_readers(void);
