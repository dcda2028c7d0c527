#include "accel/model/frame_set.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <stdlib.h>

enum {
    FRAMES_PER_PAGE = 4096,
};

struct page {
    uint64_t first;
    uint8_t bits[FRAMES_PER_PAGE / 8];
};

void frame_set_add(struct frame_set *set, uint64_t frame)
{
    struct page *page = idmap_get(&set->pages, frame / FRAMES_PER_PAGE);
    if (!page) {
        page = xcalloc(1, sizeof *page);
        page->first = frame - frame % FRAMES_PER_PAGE;
        require_memory(idmap_put(&set->pages, frame / FRAMES_PER_PAGE, page));
    }
    uint8_t *byte = &page->bits[frame % FRAMES_PER_PAGE / 8], bit = 1 << frame % 8;
    set->count += !(*byte & bit);
    *byte |= bit;
}

bool frame_set_has(const struct frame_set *set, uint64_t frame)
{
    const struct page *page = idmap_get(&set->pages, frame / FRAMES_PER_PAGE);
    return page && (page->bits[frame % FRAMES_PER_PAGE / 8] >> frame % 8 & 1);
}

uint64_t frame_set_count_missing(const struct frame_set *set, const struct frame_set *others,
                                 uint64_t end, uint64_t *last)
{
    uint64_t count = 0;
    size_t position = 0;
    *last = 0;
    for (const struct page *page; (page = idmap_next(&set->pages, &position));) {
        for (uint64_t frame = page->first; frame < min_u64(end, page->first + FRAMES_PER_PAGE);
             frame++) {
            if (frame_set_has(set, frame) && !frame_set_has(others, frame)) {
                count++;
                *last = max_u64(*last, frame);
            }
        }
    }
    return count;
}

void frame_set_remove(struct frame_set *set, uint64_t frame)
{
    if (!frame_set_has(set, frame))
        return;
    struct page *page = idmap_get(&set->pages, frame / FRAMES_PER_PAGE);
    page->bits[frame % FRAMES_PER_PAGE / 8] ^= 1 << frame % 8;
    set->count--;
}

void frame_set_free(struct frame_set *set)
{
    size_t position = 0;
    for (void *page; (page = idmap_next(&set->pages, &position));)
        free(page);
    idmap_free(&set->pages);
}
