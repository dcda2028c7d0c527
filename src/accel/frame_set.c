#include "accel/frame_set.h"

#include "base/alloc.h"

#include <stdlib.h>

enum {
    FRAMES_PER_PAGE = 4096,
};

void frame_set_add(struct frame_set *set, uint64_t frame)
{
    uint8_t *page = idmap_get(&set->pages, frame / FRAMES_PER_PAGE);
    if (!page) {
        page = xcalloc(FRAMES_PER_PAGE / 8, 1);
        require_memory(idmap_put(&set->pages, frame / FRAMES_PER_PAGE, page));
    }
    uint8_t *byte = &page[frame % FRAMES_PER_PAGE / 8], bit = 1 << frame % 8;
    set->count += !(*byte & bit);
    *byte |= bit;
}

bool frame_set_has(const struct frame_set *set, uint64_t frame)
{
    const uint8_t *page = idmap_get(&set->pages, frame / FRAMES_PER_PAGE);
    return page && (page[frame % FRAMES_PER_PAGE / 8] >> frame % 8 & 1);
}

void frame_set_free(struct frame_set *set)
{
    size_t position = 0;
    for (void *page; (page = idmap_next(&set->pages, &position));)
        free(page);
    idmap_free(&set->pages);
}
