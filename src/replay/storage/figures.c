#include "replay/storage/figures.h"

#include "base/app/alloc.h"

#include <string.h>

size_t figures_size(size_t file_count)
{
    return sizeof(struct figures) + file_count * sizeof(struct file_figures);
}

struct figures *figures_new(size_t file_count)
{
    struct figures *figures = xcalloc(1, figures_size(file_count));
    figures->file_count = file_count;
    return figures;
}

void figures_add(struct figures **figures, uint32_t file, unsigned kind, uint64_t bytes,
                 uint64_t time)
{
    size_t count = (*figures)->file_count;
    if (file >= count) {
        *figures =
            xrealloc(*figures, 1, figures_size((*figures)->file_count = 2 * (size_t)file + 1));
        memset((*figures)->files + count, 0,
               ((*figures)->file_count - count) * sizeof(struct file_figures));
    }
    count_call((*figures)->kinds, &(*figures)->files[file], kind, bytes, time);
}

struct call_sums figures_total(const struct figures *figures)
{
    struct call_sums total = {0};
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++)
        add_words(&total, &figures->kinds[kind].sums, sizeof total);
    return total;
}

void add_words(void *sums, const void *more, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        if (((const uint64_t *)more)[i])
            __atomic_add_fetch((uint64_t *)sums + i, ((const uint64_t *)more)[i], __ATOMIC_RELAXED);
}
