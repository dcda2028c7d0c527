#include "probe/mpi/gather.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/range.h"
#include "launch/process/origin.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "storage/record/reduction.h"
#include "store/write/placement.h"
#include "store/write/stage.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    LARGEST_HANDED_UP = 1 << 20,
};

/* Of those that write for themselves, among a rank and all below it. */
struct extent {
    uint64_t size, limit; /* the latter on a file's size; 0 if any rank has failed */
    uint64_t renamed;     /* ranks that were given another output than rank 0 */
};

struct gathering {
    const struct tree *tree;
    const struct destination *destination;
    struct staged staged;
    struct reduction reduction;
    struct bytes message, from_below; /* the latter has the chunks that children handed up */
    struct extent children[MOST_CHILDREN], extent;
    uint64_t offset;
    struct {
        struct node_name node;
        struct file_name file; /* empty if there is none */
    } home;
    struct error error; /* on rank 0 */
};

static struct cursor whole(const struct bytes *bytes)
{
    return cursor_over(bytes->data, bytes->size);
}

static bool is_at_home(const struct gathering *work)
{
    return strcmp(node_name().text, work->home.node.text) == 0;
}

static bool has_other_output(const struct gathering *work)
{
    size_t length = strlen(work->destination->path);
    return strncmp(work->home.file.path, work->destination->path, length) != 0 ||
           strlen(work->home.file.path) != strlen(destination_working_name(work->destination).path);
}

static void map_stage(void *context)
{
    struct gathering *work = context;
    work->staged = stage_map(work->destination);
}

static void create_file(struct gathering *work)
{
    struct file_name name = destination_working_name(work->destination);
    int fd = destination_open(work->destination, name.path, O_WRONLY | O_CREAT | O_TRUNC);
    if (fd >= 0 && raw_close(fd))
        work->home.file = name;
    else
        error_set_errno(&work->error, "cannot write %s", work->destination->path);
}

static void agree_on_keys(struct gathering *work)
{
    const struct tree *tree = work->tree;
    struct reduction *reduction = &work->reduction;
    reduction_list_keys(reduction);
    for (int i = 0; i < tree->child_count; i++) {
        tree_receive(tree, tree->children[i], &work->message);
        reduction_narrow_keys(reduction, whole(&work->message));
    }
    work->message.size = 0;
    if (tree->parent >= 0) {
        tree_send(tree, tree->parent, &reduction->keys);
    } else {
        bytes_append_text(&work->message, node_name().text);
        bytes_append_text(&work->message, work->home.file.path);
        if (tree->size > 1)
            reduction_announce(reduction, &work->message);
    }
    tree_spread(tree, &work->message);
    struct cursor announcement = whole(&work->message);
    snprintf(work->home.node.text, sizeof work->home.node.text, "%s", cursor_text(&announcement));
    snprintf(work->home.file.path, sizeof work->home.file.path, "%s", cursor_text(&announcement));
    reduction_take_out(reduction, announcement);
}

/* A rank that passed its limit on a file's size would be killed. */
static uint64_t own_limit(const struct gathering *work)
{
    struct rlimit limit;
    if (!is_at_home(work) &&
        KERNEL(faccessat, AT_FDCWD, (uintptr_t)work->home.file.path, W_OK) != 0)
        return 0;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

/* The extent decides which later messages there are, so it comes in one that needs no memory. */
static void receive_sums(struct gathering *work, int child)
{
    const struct tree *tree = work->tree;
    struct extent *below = &work->children[child];
    tree_receive_fixed(tree, tree->children[child], below, sizeof *below);
    work->extent.size += below->size;
    work->extent.renamed += below->renamed;
    work->extent.limit = min_u64(work->extent.limit, below->limit);
    tree_receive(tree, tree->children[child], &work->message);
    struct cursor rest = whole(&work->message);
    struct cursor chunks = cursor_split(&rest, cursor_varint(&rest));
    bytes_append(&work->from_below, chunks.at, chunks.left);
    reduction_add_sums(&work->reduction, rest);
}

/* Leaves in the reduction's output what this rank is to write, which is nothing if it was little
 * enough to hand up. Rank 0's own chunks come first, so that the file starts with its notes. */
static void add_up(struct gathering *work)
{
    const struct tree *tree = work->tree;
    struct extent *extent = &work->extent;
    struct bytes *output = &work->reduction.output;
    extent->limit = UINT64_MAX;
    extent->renamed = has_other_output(work);
    for (int i = 0; i < tree->child_count; i++)
        receive_sums(work, i);
    reduction_finish(&work->reduction);
    bytes_append(output, work->from_below.data, work->from_below.size);
    size_t handed_up = tree->parent >= 0 && output->size <= LARGEST_HANDED_UP ? output->size : 0;
    output->size -= handed_up;
    extent->size += output->size;
    if (output->failed || work->message.failed || work->from_below.failed)
        extent->limit = 0;
    else if (output->size)
        extent->limit = min_u64(extent->limit, own_limit(work));
    if (tree->parent < 0)
        return;
    work->message.size = 0;
    bytes_append_varint(&work->message, handed_up);
    bytes_append(&work->message, output->data, handed_up);
    reduction_write_sums(&work->reduction, &work->message);
    tree_send_fixed(tree, tree->parent, extent, sizeof *extent);
    tree_send(tree, tree->parent, &work->message);
}

/* Where the file system can say so, a lack of room shows here and not amid the writing. The file
 * gets its size in any case: NFS would pad a write beyond the end to whole pages. */
static bool reserve_space(struct gathering *work)
{
    if (!*work->home.file.path)
        return false;
    if (work->extent.size > work->extent.limit || work->extent.limit == 0)
        return fail(&work->error, "not every rank can write %s", work->destination->path);
    if (work->extent.size == work->reduction.output.size)
        return true;
    int fd = raw_open(work->home.file.path, O_WRONLY);
    bool has_room = fd >= 0 && (RAW(fallocate, fd, 0, 0, work->extent.size) == 0 ||
                                (errno != ENOSPC && errno != EDQUOT && errno != EFBIG &&
                                 raw_extend(fd, work->extent.size)));
    has_room = fd >= 0 && raw_close(fd) && has_room;
    return has_room || fail_errno(&work->error, "cannot write %s", work->destination->path);
}

/* Both sides know from the sums whether a part of the tree has anything to write. */
static bool share_out_offsets(struct gathering *work)
{
    const struct tree *tree = work->tree;
    work->offset = tree->parent < 0 && reserve_space(work) ? 0 : UINT64_MAX;
    if (tree->parent >= 0 && work->extent.size)
        tree_receive_fixed(tree, tree->parent, &work->offset, sizeof work->offset);
    uint64_t end = work->offset + work->extent.size;
    for (int i = tree->child_count; i-- > 0;) {
        end = work->offset == UINT64_MAX ? UINT64_MAX : end - work->children[i].size;
        if (work->children[i].size)
            tree_send_fixed(tree, tree->children[i], &end, sizeof end);
    }
    return work->offset != UINT64_MAX;
}

/* Not through MPI-IO, which ROMIO has shut down by now. */
static bool write_own_part(struct gathering *work)
{
    const struct bytes *output = &work->reduction.output;
    if (output->size == 0)
        return true;
    int fd = raw_open(work->home.file.path, O_WRONLY);
    KERNEL(lseek, fd, work->offset, SEEK_SET);
    return destination_write(fd, output->data, output->size) ||
           fail_errno(&work->error, "cannot write %s", work->destination->path);
}

/* Leaves the file's final name in `home`, or none. */
static void conclude(struct gathering *work, bool is_written)
{
    const struct tree *tree = work->tree;
    for (int i = 0; i < tree->child_count; i++) {
        bool below = !work->children[i].size;
        if (work->children[i].size)
            tree_receive_fixed(tree, tree->children[i], &below, sizeof below);
        is_written = is_written && (below || fail(&work->error, "not every rank could write %s",
                                                  work->destination->path));
    }
    if (tree->parent >= 0 && work->extent.size)
        tree_send_fixed(tree, tree->parent, &is_written, sizeof is_written);
    if (tree->parent >= 0 || !is_written ||
        !placement_publish(work->destination, &work->home.file, &work->error))
        work->home.file.path[0] = 0;
    tree_spread_fixed(tree, &work->home.file, sizeof work->home.file);
}

static void retire_stage(void *context)
{
    struct gathering *work = context;
    struct error ignored; /* the stage stays, and is published later; readers drop the repeats */
    stage_retire(work->destination, work->staged.size,
                 is_at_home(work) ? work->home.file.path : NULL, &ignored);
}

void gather_stages(const struct tree *tree, uint64_t stream, uint64_t to_dates)
{
    static struct gathering work; /* so that it cannot be lacking */
    work.tree = tree;
    work.destination = &probe_settings()->destination;
    run_on_private_stack(map_stage, &work);
    if (tree->rank == 0)
        create_file(&work);
    work.reduction.chunks = cursor_over(work.staged.data, work.staged.size);
    work.reduction.stream = stream;
    work.reduction.rank = tree->rank;
    work.reduction.to_dates = to_dates;

    agree_on_keys(&work);
    add_up(&work);
    debug(DEBUG_MPI, "rank %d shares %zu tallies with all, and writes %zu bytes", tree->rank,
          work.reduction.shared_count, work.reduction.output.size);
    conclude(&work, share_out_offsets(&work) && write_own_part(&work));
    if (*work.home.file.path) {
        run_on_private_stack(retire_stage, &work);
        if (tree->rank == 0 && work.extent.renamed)
            probe_say("the ranks were given different outputs; all are recorded in %s",
                      work.home.file.path);
    } else if (tree->rank == 0) {
        raw_unlink(destination_working_name(work.destination).path);
        probe_say("%s; each node writes its own part", work.error.text);
    }

    if (work.staged.data)
        raw_unmap((void *)work.staged.data, work.staged.size);
    reduction_free(&work.reduction);
    bytes_free(&work.message);
    bytes_free(&work.from_below);
}
