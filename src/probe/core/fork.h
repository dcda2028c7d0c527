/* What other processes share with this one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Grows whenever this process's descriptors may have been given to another. Never 0. */
extern atomic_uint sharing_count;

static inline void note_sharing(void)
{
    sharing_count++;
}

extern __thread unsigned vfork_doubts;
bool resolve_vfork_doubt(void);

/* The child of a vfork has this process's memory, but descriptors of its own. */
static inline bool is_vfork_child(void)
{
    return vfork_doubts && resolve_vfork_doubt();
}
