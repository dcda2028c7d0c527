/* The walks of a tree that libc makes with calls of its own, which no wrapper sees. Each entry
 * becomes an operation, with the time that libc took to come to it. */
#include "arch/abi.h"
#include "probe/core/private_stack.h"
#include "probe/posix/posix.h"
#include "probe/storage/paths.h"
#include "probe/storage/working_folder.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>

struct walk {
    struct real *real;
    libc_function *visit; /* the program's */
    char *origin;         /* the working folder, which the walk may leave */
    uint64_t resumed_at;
};

static __thread struct walk *current_walk;

static int visit_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    struct walk *walk = current_walk;
    bool is_folder = type == FTW_D || type == FTW_DP || type == FTW_DNR;
    struct op op = op_instant(walk->real, API_POSIX, is_folder ? OP_LIST : OP_STAT);
    op.start = walk->resumed_at;
    op.error = type == FTW_DNR || type == FTW_NS ? (uint16_t)(errno ?: EACCES) : 0;
    io_log(file_below(walk->origin, path), &op);
    int answer = (int)walk->visit((word)path, status, type, place);
    current_walk = walk; /* one that began meanwhile may have been jumped out of */
    walk->resumed_at = ticks_now();
    return answer;
}

static long walk_tree(const struct libc_call *call, word path, word visit)
{
    struct walk walk = {call->real, (libc_function *)visit, scratch_take(), ticks_now()};
    working_folder_distrust();
    if (!walk.origin)
        return invoke_int(call);
    walk.origin[working_folder_read(walk.origin)] = 0;
    struct op op = op_instant(call->real, API_POSIX, OP_LIST);
    struct libc_call changed = *call;
    changed.arguments[1] = (word)visit_entry;
    current_walk = &walk;
    long result = invoke_int(&changed);
    if (result < 0 && walk.resumed_at <= op.start) { /* it found no entry at all */
        op.error = (uint16_t)errno;
        io_log(file_of_call(AT_FDCWD, path, &op), &op);
    }
    scratch_give_back(walk.origin);
    return result;
}

static struct io_file *file_of_entry(const FTS *tree, const FTSENT *entry)
{
    return file_at(AT_FDCWD,
                   tree->fts_options & FTS_NOCHDIR ? entry->fts_path : entry->fts_accpath);
}

/* The call after the one that gave a folder lists it, and looks at all that it holds. */
static long read_tree(const struct libc_call *call, const FTS *tree, bool advances)
{
    const FTSENT *latest = tree->fts_cur;
    struct io_file *folder =
        latest && latest->fts_info == FTS_D ? file_of_entry(tree, latest) : NULL;
    struct op op = op_begin(call->real, API_POSIX, OP_LIST);
    const FTSENT *entry = (const FTSENT *)invoke(call);
    op_end(&op, false);
    if (folder)
        io_log(folder, &op);
    if (!advances || !entry || entry->fts_info == FTS_DP || entry->fts_info == FTS_NSOK)
        return (long)entry;
    op.kind = OP_STAT;
    op.start = folder ? op.end : op.start;
    op.error = (uint16_t)entry->fts_errno;
    io_log(file_of_entry(tree, entry), &op);
    return (long)entry;
}

typedef int glob_function(const char *pattern, int flags, int (*on_error)(const char *, int),
                          glob_t *found);

/* glob can be told which functions to use, and these are the wrappers. */
static int match_names(glob_function *real, const char *pattern, int flags,
                       int (*on_error)(const char *, int), glob_t *found)
{
    if (flags & GLOB_ALTDIRFUNC || !found)
        return real(pattern, flags, on_error, found);
    found->gl_opendir = (void *(*)(const char *))opendir;
    found->gl_readdir = (struct dirent * (*)(void *)) readdir;
    found->gl_closedir = (void (*)(void *))(void (*)(void))closedir;
    found->gl_stat = stat;
    found->gl_lstat = lstat;
    int result = real(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
    if (result == 0)
        found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}

/* Its versions differ in what they make of a link that leads nowhere. */
#define WRAP_GLOB(id, name, version)                                                               \
    __asm__(".symver wrap_" #id ", " name "@" version);                                            \
    EXPORT int wrap_##id(const char *pattern, int flags, int (*on_error)(const char *, int),       \
                         glob_t *found)                                                            \
    {                                                                                              \
        static glob_function *_Atomic real;                                                        \
        real = real ?: (glob_function *)dlvsym(RTLD_NEXT, name, version);                          \
        return match_names(real, pattern, flags, on_error, found);                                 \
    }

// clang-format off
WRAP_GLOB(glob,       "glob",   "GLIBC_2.27")
WRAP_GLOB(glob64,     "glob64", "GLIBC_2.27")
WRAP_GLOB(old_glob,   "glob",   FIRST_LIBC_VERSION)
WRAP_GLOB(old_glob64, "glob64", FIRST_LIBC_VERSION)

WRAP_64(ftw,         walk_tree(call, a, b))
WRAP_64(nftw,        walk_tree(call, a, b))
WRAP(fts_read,       read_tree(call, (const FTS *)a, true))
WRAP(fts64_read,     read_tree(call, (const FTS *)a, true))
WRAP(fts_children,   read_tree(call, (const FTS *)a, false))
WRAP(fts64_children, read_tree(call, (const FTS *)a, false))
// clang-format on
