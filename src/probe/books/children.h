/* Notes which programs this process's children become, so that readers miss one that is never heard
 * from.
 *
 * Only a child knows, and a stream of its own would double what it costs to start a program. So it
 * writes to a slot in a page that it shares with its parent. The parent makes a note of that as it
 * needs the slot again, or ends. All of this is safe in the child of a vfork. */
#pragma once

#include "storage/record/books.h"

#include <sys/types.h>

/* Around every way of forking. */
void children_before_fork(void);
void children_after_fork(bool is_in_child);

/* A process of this id is about to become the program, or has. `pid` is 0 if it is not known. */
struct child_slot *children_expect(pid_t pid, enum child_fate fate, const char *program);
/* The exec has failed. */
void children_retract(struct child_slot *slot);

/* As the stream ends. */
void children_note_all(void);
