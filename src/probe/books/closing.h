/* What the books need as a stream ends. Both do nothing in the child of a vfork. */
#pragma once

/* Before an exec, after which the kernel counts on. */
void books_hand_over(void);
void books_close(void);
