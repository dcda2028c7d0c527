#include "probe/storage/files.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/digits.h"
#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/appender.h"
#include "probe/storage/layouts.h"
#include "probe/storage/symbols.h"
#include "storage/record/file_status.h"
#include "storage/record/pattern.h"
#include "storage/record/record_id.h"

#define DELETED " (deleted)"

struct io_file excluded_file = {.name = ""}, nameless_file = {.name = ""},
               missed_file = {.name = ""};
static struct io_file left_out[] = {
    [PATH_IS_SYSTEMS] = {.name = "", .meter = METER_SYSTEM},
    [PATH_IS_EXCLUDED] = {.name = "", .meter = METER_EXCLUDED},
    [PATH_IS_DEVICE] = {.name = ""},
};
static struct trie objects, volumes;

struct volume {
    struct trie_node node;
    _Atomic uint16_t symbol;
};

static bool is_ours(const char *name, const struct settings *settings)
{
    size_t folder_length = (size_t)(basename(settings->library) - settings->library);
    return folder_length > 1 && strncmp(name, settings->library, folder_length) == 0 &&
           strncmp(name + folder_length, "device-root/", 12) == 0;
}

static struct io_file *file_classified(const char *name, bool holds_data)
{
    size_t length = strlen(name);
    uint64_t id = record_id_of(name, length);
    struct io_file *file = name_cache_find(id);
    const struct settings *settings = file ? NULL : probe_settings();
    if (file || !settings || is_ours(name, settings))
        return file ?: &excluded_file;
    enum path_class class = path_classify(name, settings->include, settings->exclude);
    bool is_recorded = class == PATH_IS_RECORDED || (class == PATH_IS_DEVICE && holds_data);
    debug(DEBUG_FILES, "%s is %s", name, is_recorded ? "recorded" : "left out");
    if (!is_recorded)
        return &left_out[class];
    return name_cache_add(id, name, length) ?: file_for_lack_of_memory();
}

struct io_file *file_named(const char *name)
{
    return file_classified(name, false);
}

struct io_file *file_recorded_as(const char *name)
{
    size_t length = strlen(name);
    uint64_t id = record_id_of(name, length);
    return name_cache_find(id) ?: name_cache_add(id, name, length) ?: file_for_lack_of_memory();
}

void file_meter_left_out(const struct io_file *file, enum left_out_field field, uint64_t amount)
{
    if (file->meter && !thread_appenders.is_muted)
        meter_add(file->meter + field, amount);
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

/* A name may lead through links, so the real path of one file tells readers where a mount is. */
static uint16_t volume_of(int fd, uint64_t mount)
{
    struct volume *volume = trie_get(&volumes, mount, sizeof *volume);
    char *path = volume && !volume->symbol ? scratch_take() : NULL;
    size_t length = path ? read_kernel_name(fd, path) : 0;
    char *kept = length ? arena_take(length + 1) : NULL;
    if (kept)
        volume->symbol = symbol_number(NAMES_VOLUME, memcpy(kept, path, length));
    if (path)
        scratch_give_back(path);
    return volume ? volume->symbol : 0;
}

static void learn(struct io_file *file, int fd, const struct file_status *status)
{
    if (!file->number || file->block_size)
        return;
    file->has_no_offset = !has_offset(status->mode);
    file->volume = volume_of(fd, status->mount);
    file->inode = status->inode;
    file->birth = status->birth;
    file->block_size = status->block_size;
    file->announced_in = file->named_by = 0;
}

static bool holds_data(mode_t mode)
{
    return S_ISREG(mode) || S_ISBLK(mode);
}

struct io_file *file_examine(struct io_file *file, int fd)
{
    struct file_status status;
    bool is_device = file == &left_out[PATH_IS_DEVICE];
    if (((!file->number || file->block_size) && !is_device) || !file_status_read(fd, "", &status))
        return file;
    if (is_device)
        return (holds_data(status.mode) ? file_behind(fd) : NULL) ?: file;
    learn(file, fd, &status);
    if (S_ISREG(status.mode))
        layout_examine(file, fd, status.device);
    return file;
}

static bool can_ask_about(int fd, bool has_status)
{
    return (has_status ? KERNEL(readlinkat, AT_FDCWD, (uintptr_t) "", (uintptr_t)(char[1]){0}, 1)
                       : KERNEL(fstat, fd, (uintptr_t) & (struct stat){0})) != -EPERM;
}

struct io_file *file_behind(int fd)
{
    struct file_status status;
    bool has_status = file_status_read(fd, "", &status);
    if (kernel_filter && !can_ask_about(fd, has_status))
        probe_state_gap("a process that had confined itself with seccomp used descriptors that "
                        "could not be looked up; its calls on them are missing");
    if (!has_status)
        return NULL;
    if (S_ISSOCK(status.mode))
        return &nameless_file;
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    size_t length = read_kernel_name(fd, name);
    if (status.is_removed && length > strlen(DELETED))
        name[length - strlen(DELETED)] = 0;
    struct io_file *file = length && strncmp(name, "/memfd:", 7) != 0
                               ? file_classified(name, holds_data(status.mode))
                               : &nameless_file;
    scratch_give_back(name);
    if (!length && S_ISREG(status.mode) &&
        KERNEL(faccessat, (uintptr_t)AT_FDCWD, (uintptr_t) "/proc/self/fd", F_OK) != 0)
        probe_state_gap("/proc is not mounted, so inherited descriptors could not be followed");
    learn(file, fd, &status);
    return file->number || file == &missed_file || has_offset(status.mode) ? file : &nameless_file;
}
