/* Reading and writing files. */
#include "dfs.h"

static uint64_t size_of(const sgl_t *list)
{
    uint64_t size = 0;
    for (uint32_t i = 0; list && i < list->count; i++)
        size += list->items[i].size;
    return size;
}

/* `size` is NULL for a write. With no `scattered` ranges, there is one at `offset`. */
static int transfer(const dfs_handle_t *file, const ranges_t *scattered, uint64_t offset,
                    sgl_t *list, uint64_t *size, event_t *event)
{
    if (!file || S_ISDIR(file->entry.mode))
        return EINVAL;
    if ((file->flags & O_ACCMODE) == (size ? O_WRONLY : O_RDONLY))
        return EPERM;
    ranges_t *ranges = stand_in_ranges(event);
    *ranges->items = (range_t){offset, size_of(list)};
    if (scattered)
        *ranges = (ranges_t){.count = scattered->count, .items = scattered->items};
    stand_in_report_errno(event);
    if (size_of(list) == 0 || (size && event)) /* DAOS too makes no array call for these */
        return stand_in_errno(stand_in_read(file->object, ranges, list, size, event));
    if (!size)
        return stand_in_errno(daos_array_write(file->object, NO_TX, ranges, list, event));
    int result = daos_array_read(file->object, NO_TX, ranges, list, NULL);
    *size = ranges->cells_read;
    return stand_in_errno(result);
}

int dfs_read(dfs_t *dfs, dfs_handle_t *file, sgl_t *list, uint64_t offset, uint64_t *size,
             event_t *event)
{
    return dfs && size ? transfer(file, NULL, offset, list, size, event) : EINVAL;
}

int dfs_readx(dfs_t *dfs, dfs_handle_t *file, ranges_t *ranges, sgl_t *list, uint64_t *size,
              event_t *event)
{
    return dfs && ranges && size ? transfer(file, ranges, 0, list, size, event) : EINVAL;
}

int dfs_write(dfs_t *dfs, dfs_handle_t *file, sgl_t *list, uint64_t offset, event_t *event)
{
    return dfs ? transfer(file, NULL, offset, list, NULL, event) : EINVAL;
}

int dfs_writex(dfs_t *dfs, dfs_handle_t *file, ranges_t *ranges, sgl_t *list, event_t *event)
{
    return dfs && ranges ? transfer(file, ranges, 0, list, NULL, event) : EINVAL;
}

int dfs_get_size(dfs_t *dfs, dfs_handle_t *file, uint64_t *size)
{
    return dfs && file ? stand_in_errno(daos_array_get_size(file->object, NO_TX, size, NULL))
                       : EINVAL;
}

/* It only truncates. */
int dfs_punch(dfs_t *dfs, dfs_handle_t *file, uint64_t offset, uint64_t length)
{
    return dfs && file && length == UINT64_MAX
               ? stand_in_errno(daos_array_set_size(file->object, NO_TX, offset, NULL))
               : EINVAL;
}
