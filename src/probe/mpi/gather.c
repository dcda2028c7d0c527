#include "probe/mpi/gather.h"

#include "base/range.h"
#include "base/rawio.h"
#include "io/reduction.h"
#include "probe/shield.h"
#include "store/notes.h"
#include "store/stage.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    MODE_WRITE_ONLY = 4,
};

/* Of a rank and all below it. */
struct extent {
    uint64_t size, limit; /* the latter on a file's size; 0 if one of them cannot write */
};

struct gathering {
    const struct tree *tree;
    const struct destination *destination; /* NULL if this rank has nothing */
    struct staged staged;
    struct reduction reduction;
    struct bytes message;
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

/* A rank that failed within a collective call might leave the others waiting, and one that passed
 * its limit on a file's size would be killed. */
static uint64_t own_limit(const struct gathering *work)
{
    struct rlimit limit;
    if (work->reduction.output.failed || work->message.failed ||
        (!is_at_home(work) && access(work->home.file.path, W_OK) != 0))
        return 0;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

static void add_up(struct gathering *work)
{
    const struct tree *tree = work->tree;
    struct extent *extent = &work->extent;
    extent->limit = UINT64_MAX;
    for (int i = 0; i < tree->child_count; i++) {
        tree_receive(tree, tree->children[i], &work->message);
        struct cursor sums = whole(&work->message);
        extent->size += work->children[i].size = cursor_uint(&sums, sizeof extent->size);
        extent->limit = min_u64(extent->limit, cursor_uint(&sums, sizeof extent->limit));
        reduction_add_sums(&work->reduction, sums);
    }
    reduction_finish(&work->reduction);
    extent->size += work->reduction.output.size;
    extent->limit = min_u64(extent->limit, own_limit(work));
    if (tree->parent < 0)
        return;
    work->message.size = 0;
    bytes_append(&work->message, extent, sizeof *extent);
    reduction_write_sums(&work->reduction, &work->message);
    tree_send(tree, tree->parent, &work->message);
}

/* Where the file system can say so, a lack of room shows here and not amid the writing. */
static bool reserve_room(struct gathering *work)
{
    if (!*work->home.file.path)
        return false;
    if (work->extent.size > work->extent.limit)
        return fail(&work->error, "not every rank can write %s", work->destination->path);
    int fd = raw_open(work->home.file.path, O_WRONLY);
    bool has_room = fd >= 0 && (RAW(fallocate, fd, 0, 0, work->extent.size) == 0 ||
                                (errno != ENOSPC && errno != EDQUOT && errno != EFBIG));
    if (fd >= 0)
        raw_close(fd);
    return has_room || fail_errno(&work->error, "cannot write %s", work->destination->path);
}

/* False, on all ranks, if there is to be no writing. */
static bool share_out_offsets(struct gathering *work)
{
    const struct tree *tree = work->tree;
    work->offset = tree->parent < 0 && reserve_room(work) ? 0 : UINT64_MAX;
    if (tree->parent >= 0)
        tree_receive_fixed(tree, tree->parent, &work->offset, sizeof work->offset);
    uint64_t end = work->offset + work->extent.size;
    for (int i = tree->child_count; i-- > 0;) {
        end = work->offset == UINT64_MAX ? UINT64_MAX : end - work->children[i].size;
        tree_send_fixed(tree, tree->children[i], &end, sizeof end);
    }
    return work->offset != UINT64_MAX;
}

/* With these hints only a few ranks open the file, and they write large pieces. */
static bool open_together(const struct gathering *work, word *file)
{
    word info = 0, handler = 0;
    bool has_info = MPI(Info_create, (word)&info) &&
                    MPI(Info_set, info, (word) "romio_no_indep_rw", (word) "true") &&
                    MPI(Info_set, info, (word) "cb_buffer_size", (word) "4194304");
    /* The program may have made errors on files fatal. */
    bool has_handler = MPI(File_get_errhandler, mpi.no_file, (word)&handler) &&
                       MPI(File_set_errhandler, mpi.no_file, mpi.returning_errors);
    bool is_open = MPI(File_open, work->tree->communicator, (word)work->home.file.path,
                       MODE_WRITE_ONLY, has_info ? info : mpi.no_info, (word)file);
    if (has_handler && MPI(File_set_errhandler, mpi.no_file, handler))
        (void)MPI(Errhandler_free, (word)&handler);
    if (info)
        (void)MPI(Info_free, (word)&info);
    return is_open;
}

static bool write_together(const struct gathering *work)
{
    const struct bytes *output = &work->reduction.output;
    word file = 0, status = MPI_STATUS;
    int count = 0;
    if (!open_together(work, &file))
        return false;
    bool is_written = MPI(File_write_at_all, file, work->offset, (word)output->data, output->size,
                          mpi.byte, status) &&
                      (output->size == 0 || (MPI(Get_count, status, mpi.byte, (word)&count) &&
                                             (size_t)count == output->size));
    return MPI(File_close, (word)&file) && is_written;
}

/* Leaves the file's final name in `home`, or none. */
static void conclude(struct gathering *work, bool is_written)
{
    const struct tree *tree = work->tree;
    for (int i = 0; i < tree->child_count; i++) {
        bool below = false;
        tree_receive_fixed(tree, tree->children[i], &below, sizeof below);
        is_written &= below;
    }
    if (tree->parent >= 0)
        tree_send_fixed(tree, tree->parent, &is_written, sizeof is_written);
    else if (!is_written)
        error_set(&work->error, "MPI-IO could not write %s", work->destination->path);
    if (tree->parent >= 0 || !is_written ||
        !stage_place_file(work->destination, &work->home.file, &work->error))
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

static void tell_outcome(const struct gathering *work, bool is_gathered)
{
    const struct destination *destination = work->destination;
    if (!is_gathered) {
        raw_unlink(destination_working_name(destination).path);
        probe_say("%s; each node writes its own part", work->error.text);
    } else if (destination->place.claim == CLAIMS_OLD_NAME &&
               strcmp(work->home.file.path, destination->path) != 0) {
        probe_say("another job has written %s meanwhile; this one is in %s", destination->path,
                  work->home.file.path);
    }
}

void gather_stages(const struct tree *tree, uint64_t stream, uint64_t to_dates)
{
    static struct gathering work; /* so that it cannot be lacking */
    const struct settings *settings = probe_settings();
    work.tree = tree;
    work.destination = settings && settings->leader ? &settings->destination : NULL;
    if (work.destination)
        run_shielded(map_stage, &work);
    if (work.destination && tree->rank == 0)
        create_file(&work);
    work.reduction.chunks = cursor_over(work.staged.data, work.staged.size);
    work.reduction.stream = stream;
    work.reduction.rank = tree->rank;
    work.reduction.to_dates = to_dates;
    work.reduction.has_trace = settings && !settings->counts_only;

    agree_on_keys(&work);
    add_up(&work);
    bool is_gathered = share_out_offsets(&work);
    if (is_gathered)
        conclude(&work, write_together(&work));
    is_gathered &= work.home.file.path[0] != 0;
    if (work.destination && is_gathered)
        run_shielded(retire_stage, &work);
    if (work.destination && tree->rank == 0)
        tell_outcome(&work, is_gathered);

    if (work.staged.data)
        munmap((void *)work.staged.data, work.staged.size);
    reduction_free(&work.reduction);
    bytes_free(&work.message);
}
