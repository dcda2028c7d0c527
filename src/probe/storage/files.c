#include "probe/storage/files.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/digits.h"
#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/layouts.h"
#include "storage/record/op.h"
#include "storage/record/pattern.h"
#include "storage/record/record_id.h"

#define DELETED " (deleted)"

struct io_file excluded_file = {.name = ""}, nameless_file = {.name = ""},
               missed_file = {.name = ""};
static struct trie objects;

static bool is_ours(const char *name, const struct settings *settings)
{
    size_t folder_length = (size_t)(basename(settings->library) - settings->library);
    return folder_length > 1 && strncmp(name, settings->library, folder_length) == 0 &&
           strncmp(name + folder_length, "device-root/", 12) == 0;
}

static bool is_wanted(const char *name)
{
    const struct settings *settings = probe_settings();
    if (!settings || is_ours(name, settings))
        return false;
    return (!path_matches(name, SYSTEM_FOLDERS) && !path_matches(name, settings->exclude)) ||
           path_matches(name, settings->include) || strcmp(name, RING_NAME) == 0;
}

struct io_file *file_named(const char *name)
{
    size_t length = strlen(name);
    uint64_t id = record_id_of(name, length);
    struct io_file *file = name_cache_find(id);
    if (file)
        return file;
    bool is_recorded = is_wanted(name);
    debug(DEBUG_FILES, "%s is %s", name, is_recorded ? "recorded" : "left out");
    if (!is_recorded)
        return &excluded_file;
    return name_cache_add(id, name, length) ?: file_for_lack_of_memory();
}

size_t read_kernel_name(int fd, char name[PATH_MAX])
{
    /* The first is quicker, but empty once the main thread has ended. */
    static const char *const folders[] = {"/proc/self/fd/", "/proc/thread-self/fd/"};
    long length = -1;
    name[0] = 0;
    for (size_t i = 0; fd >= 0 && length < 0 && i < 2; i++) {
        char link[48];
        *put_count(stpcpy(link, folders[i]), (uint64_t)fd) = 0;
        length = KERNEL(readlinkat, AT_FDCWD, (uintptr_t)link, (uintptr_t)name, PATH_MAX - 1);
    }
    length = length > 0 && name[0] == '/' ? length : 0;
    name[length] = 0;
    return (size_t)length;
}

struct io_file *file_for_lack_of_memory(void)
{
    probe_miss_call("out of memory");
    return &missed_file;
}

struct io_file *file_of_object(uint64_t id, const uint64_t facts[OBJECT_FACTS])
{
    struct io_file *file = trie_find(&objects, id);
    if (file || !probe_settings())
        return file ? file : &excluded_file;
    file = arena_take(sizeof *file + sizeof *file->object);
    if (!file) { /* handles would keep any stand-in */
        probe_lacks_memory();
        return &excluded_file;
    }
    file->node.key = id;
    file->number = file_take_number();
    file->name = "";
    file->object = (struct io_object *)(file + 1);
    memcpy(file->object->facts, facts, sizeof file->object->facts);
    return trie_add(&objects, &file->node);
}

void files_each(void (*visit)(void *file, void *context), void *context)
{
    name_cache_each(visit, context);
    trie_each(&objects, visit, context);
}

static bool has_offset(mode_t mode)
{
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode);
}

static void learn(struct io_file *file, mode_t mode, uint32_t block_size)
{
    if (!file->number || file->block_size)
        return;
    file->has_no_offset = !has_offset(mode);
    file->block_size = block_size;
    file->announced_in = file->named_by = 0;
}

/* Asking for the type alone spares a parallel file system the search for the file's size. */
static bool ask_kind(int fd, struct statx *status)
{
    long answer = KERNEL(statx, fd, (uintptr_t) "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                         STATX_TYPE | STATX_NLINK, (uintptr_t)status);
    struct stat old = {0};
    if (answer == 0 || answer == -EBADF || KERNEL(fstat, fd, (uintptr_t)&old) != 0)
        return answer == 0;
    *status = (struct statx){
        .stx_mode = old.st_mode, .stx_blksize = old.st_blksize, .stx_nlink = old.st_nlink};
    return true;
}

void file_examine(struct io_file *file, int fd)
{
    struct statx status = {0};
    if (!file->number || file->block_size || !ask_kind(fd, &status))
        return;
    learn(file, status.stx_mode, status.stx_blksize);
    if (S_ISREG(status.stx_mode))
        layout_examine(file, fd, (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor);
}

static bool can_ask_about(int fd)
{
    return ask_kind(fd, &(struct statx){0})
               ? KERNEL(readlinkat, AT_FDCWD, (uintptr_t) "", (uintptr_t)(char[1]){0}, 1) != -EPERM
               : KERNEL(fstat, fd, (uintptr_t) & (struct stat){0}) != -EPERM;
}

struct io_file *file_behind(int fd)
{
    struct statx status = {0};
    if (kernel_filter && !can_ask_about(fd))
        probe_state_gap("a process that had confined itself with seccomp used descriptors that "
                        "could not be looked up; its calls on them are missing");
    if (!ask_kind(fd, &status))
        return NULL;
    if (S_ISSOCK(status.stx_mode))
        return &nameless_file;
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    size_t length = read_kernel_name(fd, name);
    if (status.stx_nlink == 0 && length > strlen(DELETED))
        name[length - strlen(DELETED)] = 0;
    struct io_file *file =
        length && strncmp(name, "/memfd:", 7) != 0 ? file_named(name) : &nameless_file;
    scratch_give_back(name);
    if (!length && S_ISREG(status.stx_mode) &&
        KERNEL(faccessat, (uintptr_t)AT_FDCWD, (uintptr_t) "/proc/self/fd", F_OK) != 0)
        probe_state_gap("/proc is not mounted, so inherited descriptors could not be followed");
    learn(file, status.stx_mode, status.stx_blksize);
    return file->number || file == &missed_file || has_offset(status.stx_mode) ? file
                                                                               : &nameless_file;
}
