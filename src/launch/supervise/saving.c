#include "launch/supervise/saving.h"

#include "base/app/alloc.h"
#include "base/containers/bytes.h"
#include "base/os/rawio.h"
#include "store/write/side_folder.h"
#include "store/write/spool_copy.h"
#include "store/write/stage.h"

#include <stdio.h>
#include <sys/mman.h>

/* Until then the data may be in the node's memory alone. */
static bool flush_file(const char *path)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_flushed = fd >= 0 && fdatasync(fd) == 0;
    return fd >= 0 && close(fd) == 0 && is_flushed;
}

static bool save_stage(struct saving *saving, const struct destination *rank, const char *path)
{
    /* The program may have removed what was saved. */
    if (access(path, F_OK) != 0)
        idmap_free(&saving->stages);
    struct staged staged = stage_map(rank);
    size_t saved = (uintptr_t)idmap_get(&saving->stages, rank->owner);
    bool is_saved =
        staged.size <= saved || (destination_write(side_folder_open(rank, path),
                                                   staged.data + saved, staged.size - saved) &&
                                 idmap_put(&saving->stages, rank->owner, (void *)staged.size));
    if (staged.data)
        munmap((void *)staged.data, staged.size);
    if (stage_sizes(rank).written)
        flush_file(side_folder_name(rank, rank->place.site).path);
    return is_saved;
}

/* An owner's file is on the disk already, under a name that readers do not look for. */
static bool save_working_file(const struct destination *destination, const char *path)
{
    struct file_name working = destination_working_name(destination);
    char target[PATH_MAX + 8];
    snprintf(target, sizeof target, "../%s", basename(working.path));
    return link(working.path, path) == 0 || access(path, F_OK) == 0 ||
           (access(working.path, F_OK) == 0 && symlink(target, path) == 0);
}

/* The spools come first, since a copy counts on all that its stream had written by then. */
bool saving_save(struct saving *saving, const struct spool_list *spools)
{
    const struct destination *any = &spools->items[0].header.destination;
    struct file_name chunks = side_folder_saved_name(any, SAVED_CHUNKS),
                     next = side_folder_saved_name(any, SAVING_SPOOLS);
    struct destination target = {.group = any->group};
    struct error ignored;
    unlink(next.path);
    bool ok =
        snprintf(target.path, sizeof target.path, "%s", next.path) < (int)sizeof target.path &&
        destination_write(side_folder_open(any, next.path), "", 0);
    for (size_t i = 0; ok && i < spools->count; i++)
        ok = spool_copy(spools->items[i].path, &target, saving->flush, &ignored);
    for (size_t i = 0; ok && i < spools->count; i++) {
        const struct spool_header *header = &spools->items[i].header;
        if (header->is_leader && any->place.launch)
            ok = save_stage(saving, &header->destination, chunks.path);
        else if (header->is_leader)
            ok = save_working_file(&header->destination, chunks.path);
    }
    flush_file(chunks.path);
    struct stat status;
    ok = ok && flush_file(next.path) && stat(next.path, &status) == 0 &&
         (status.st_size == 0 ||
          rename(next.path, side_folder_saved_name(any, SAVED_SPOOLS).path) == 0);
    unlink(next.path);
    return ok;
}

/* Others may be appending to the new file, so each chunk goes in one piece. */
static void append_all_chunks(int fd, const struct destination *rank)
{
    struct bytes chunk = {0};
    struct chunk_header header;
    uint8_t start[CHUNK_HEADER_SIZE];
    for (uint64_t at = 0; raw_read_at(fd, start, sizeof start, at) == sizeof start &&
                          chunk_parse_header(cursor_over(start, sizeof start), &header);
         at += chunk.size) {
        chunk.size = 0;
        require_memory(bytes_extend(&chunk, chunk_size(&header)));
        if (raw_read_at(fd, chunk.data, chunk.size, at) != (ssize_t)chunk.size ||
            !side_folder_append(rank, chunk.data, chunk.size, &(struct error){0}))
            break;
    }
    bytes_free(&chunk);
}

void saving_guard_node_file(struct saving *saving, const struct destination *rank)
{
    int fd = (int)(intptr_t)idmap_get(&saving->node_files, rank->place.site) - 1;
    struct stat status;
    if (fd >= 0 ? fstat(fd, &status) != 0 || status.st_nlink > 0 : !stage_sizes(rank).written)
        return;
    if (fd >= 0) {
        append_all_chunks(fd, rank);
        close(fd);
    }
    fd = open(side_folder_name(rank, rank->place.site).path, O_RDONLY | O_CLOEXEC);
    idmap_remove(&saving->node_files, rank->place.site);
    require_memory(fd < 0 ||
                   idmap_put(&saving->node_files, rank->place.site, (void *)(intptr_t)(fd + 1)));
}

void saving_free(struct saving *saving)
{
    idmap_free(&saving->stages);
    idmap_free(&saving->node_files);
}
