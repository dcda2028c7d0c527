#include "probe/storage/files.h"

#include "base/os/process.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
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
    size_t length = strlen(settings->folder);
    return length > 1 && strncmp(name, settings->folder, length) == 0 &&
           strncmp(name + length, "device-root/", 12) == 0;
}

/* Of Darshan's rules for modules, only those for these two need be heeded here: no call has them as
 * its parent. The others count as its log is written. */
static uint8_t apis_among(uint32_t modules)
{
    return (modules & DARSHAN_POSIX ? 1 << API_POSIX : 0) |
           (modules & DARSHAN_STDIO ? 1 << API_STDIO : 0);
}

static enum path_class classify(const char *name, const struct settings *settings,
                                uint8_t *unwanted_apis)
{
    enum path_class class = path_classify(name, settings->include, settings->exclude);
    if (!settings->darshan.rule_count)
        return class;
    uint32_t unwanted = settings->disabled_modules |
                        darshan_modules_without(&settings->darshan, name,
                                                class == PATH_IS_SYSTEMS ? ALL_DARSHAN_MODULES : 0);
    *unwanted_apis = apis_among(unwanted);
    if (class == PATH_IS_SYSTEMS)
        return unwanted == ALL_DARSHAN_MODULES ? class : PATH_IS_RECORDED;
    return unwanted == ALL_DARSHAN_MODULES ? PATH_IS_EXCLUDED : class;
}

static struct io_file *file_classified(const char *name, bool holds_data)
{
    size_t length = strlen(name);
    uint64_t id = record_id_of(name, length);
    struct io_file *file = name_cache_find(id);
    const struct settings *settings = file ? NULL : probe_settings();
    if (file || !settings || is_ours(name, settings))
        return file ?: &excluded_file;
    uint8_t unwanted_apis = 0;
    enum path_class class = classify(name, settings, &unwanted_apis);
    bool is_recorded = class == PATH_IS_RECORDED || (class == PATH_IS_DEVICE && holds_data);
    debug(DEBUG_FILES, "%s is %s", name, is_recorded ? "recorded" : "left out");
    if (!is_recorded)
        return &left_out[class];
    return name_cache_add(id, name, length, unwanted_apis) ?: file_for_lack_of_memory();
}

struct io_file *file_named(const char *name)
{
    return file_classified(name, false);
}

struct io_file *file_recorded_as(const char *name)
{
    size_t length = strlen(name);
    uint64_t id = record_id_of(name, length);
    uint32_t disabled = probe_settings() ? probe_settings()->disabled_modules : 0;
    if (disabled == ALL_DARSHAN_MODULES)
        return &left_out[PATH_IS_EXCLUDED];
    return name_cache_find(id) ?: name_cache_add(id, name, length, apis_among(disabled)) ?: file_for_lack_of_memory();
}

void file_meter_left_out(const struct io_file *file, enum left_out_field field, uint64_t amount)
{
    if (file->meter && !thread_appenders.is_muted)
        meter_add(file->meter + field, amount);
}

struct io_file *file_leave_call_out(const struct op *op)
{
    struct io_file *file = &left_out[PATH_IS_EXCLUDED];
    if (is_transfer(op))
        file_meter_left_out(file, LEFT_OUT_BYTES + op->kind, op->length);
    file_meter_left_out(file, LEFT_OUT_OPENS, op->kind == OP_OPEN && !op->error);
    return file;
}

struct io_file *file_for_lack_of_memory(void)
{
    probe_miss_call("out of memory");
    return &missed_file;
}

struct io_file *file_of_object(uint64_t id, const uint64_t facts[OBJECT_FACTS])
{
    struct io_file *file = trie_find(&objects, id);
    if (file || !probe_settings() || probe_settings()->disabled_modules == ALL_DARSHAN_MODULES)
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
