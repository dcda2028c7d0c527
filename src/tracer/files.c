#include "tracer/files.h"

#include "base/app/alloc.h"
#include "base/os/process.h"
#include "base/text/text.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "storage/record/record_id.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct traced_file *traced_file_hold(struct traced_file *file)
{
    if (file)
        file->references++;
    return file;
}

void traced_file_release(struct traced_file *file)
{
    if (!file || --file->references > 0)
        return;
    free(file->real_path);
    free(file);
}

struct traced_file *traced_file_named(const char *name)
{
    size_t length = strlen(name);
    struct traced_file *file = xcalloc(1, sizeof *file + length + 1);
    *file = (struct traced_file){
        1, record_id_of(name, length),
        .class = path_classify(name, site_value(VARIABLE_INCLUDE), site_value(VARIABLE_EXCLUDE))};
    memcpy(file->name, name, length + 1);
    if (strcmp(basename(name), "libweft-probe.so") == 0) /* musl's loader reads it */
        file->class = PATH_IS_SYSTEMS;
    return file;
}

static struct short_text link_of(pid_t thread, int fd)
{
    struct short_text link;
    snprintf(link.text, sizeof link.text, fd == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d",
             thread, fd);
    return link;
}

/* Gives its length, or 0 if that is no path. */
static size_t read_link(pid_t thread, int fd, char path[PATH_MAX])
{
    ssize_t length = readlink(link_of(thread, fd).text, path, PATH_MAX - 1);
    length = length > 0 && *path == '/' ? length : 0;
    path[length] = 0;
    return (size_t)length;
}

struct description *description_hold(struct description *description)
{
    if (description)
        description->references++;
    return description;
}

void description_release(struct description *description)
{
    if (!description || --description->references > 0)
        return;
    traced_file_release(description->file);
    free(description);
}

/* It begins "pos:\t0\nflags:\t0100002\n". */
void description_refresh(struct description *description, pid_t thread, int fd)
{
    char part[32], text[96], *rest;
    snprintf(part, sizeof part, "fdinfo/%d", fd);
    if (!process_read(thread, part, text, sizeof text) || !(rest = strchr(text, ':')))
        return;
    description->offset = strtoull(rest + 1, &rest, 10);
    description->appends = (rest = strchr(rest, ':')) && strtoull(rest + 1, NULL, 8) & O_APPEND;
}

uint64_t size_behind(pid_t thread, int fd)
{
    struct stat status;
    return stat(link_of(thread, fd).text, &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct description *descriptors_known(const struct descriptors *table, int fd)
{
    return fd >= 0 && (size_t)fd < table->count ? table->items[fd] : NULL;
}

void descriptors_set(struct descriptors *table, int fd, struct description *description)
{
    while (description && fd >= 0 && table->count <= (size_t)fd)
        APPEND(table->items, table->count);
    if (fd < 0 || (size_t)fd >= table->count)
        return;
    struct description *earlier = table->items[fd];
    table->items[fd] = description_hold(description);
    description_release(earlier);
}

static struct traced_file *examine(pid_t thread, int fd, const struct traced_file *named,
                                   const struct file_status *status)
{
    char path[PATH_MAX];
    bool is_unwanted = named && named->class != PATH_IS_RECORDED && named->class != PATH_IS_DEVICE;
    size_t length = has_offset(status->mode) && !is_unwanted ? read_link(thread, fd, path) : 0;
    if (status->is_removed && length > strlen(DELETED))
        path[length - strlen(DELETED)] = 0;
    if (!is_unwanted && (!length || strncmp(path, "/memfd:", 7) == 0))
        return NULL;
    struct traced_file *file = traced_file_named(named ? named->name : path);
    file->class =
        file->class == PATH_IS_DEVICE && !S_ISDIR(status->mode) ? PATH_IS_RECORDED : file->class;
    file->status = *status;
    file->real_path = length ? xstrdup(path) : NULL;
    return file;
}

struct description *descriptors_open(struct descriptors *table, pid_t thread, int fd,
                                     const struct traced_file *named, uint64_t flags)
{
    struct file_status status;
    descriptors_set(table, fd, NULL);
    if (fd < 0 || !file_status_read(AT_FDCWD, link_of(thread, fd).text, &status))
        return NULL;
    struct description *description = xcalloc(1, sizeof *description);
    *description = (struct description){.file = examine(thread, fd, named, &status),
                                        .is_counted = true,
                                        .appends = flags & O_APPEND};
    descriptors_set(table, fd, description);
    return description;
}

struct description *descriptors_find(struct descriptors *table, pid_t thread, int fd)
{
    struct description *description = descriptors_known(table, fd);
    if (description || !(description = descriptors_open(table, thread, fd, NULL, 0)))
        return description;
    description->is_counted = false;
    description_refresh(description, thread, fd);
    return description;
}

struct descriptors descriptors_copy(const struct descriptors *table)
{
    struct descriptors copy = {0};
    for (size_t fd = 0; fd < table->count; fd++)
        descriptors_set(&copy, (int)fd, table->items[fd]);
    return copy;
}

void descriptors_drop_closed(struct descriptors *table, pid_t thread)
{
    for (size_t fd = 0; fd < table->count; fd++)
        if (table->items[fd] && lstat(link_of(thread, (int)fd).text, &(struct stat){0}) != 0)
            descriptors_set(table, (int)fd, NULL);
}

void descriptors_free(struct descriptors *table)
{
    for (size_t fd = 0; fd < table->count; fd++)
        description_release(table->items[fd]);
    free(table->items);
    *table = (struct descriptors){0};
}

struct traced_file *traced_file_at(struct descriptors *table, pid_t thread, int folder,
                                   const char *path)
{
    const struct description *known =
        *path == '/' || folder == AT_FDCWD ? NULL : descriptors_find(table, thread, folder);
    if (!*path && folder != AT_FDCWD)
        return known ? traced_file_hold(known->file) : NULL;
    char name[LONGEST_PATH + 2], *end = name;
    if (known && known->file)
        end = stpcpy(name, known->file->name);
    else if (*path != '/')
        end = name + read_link(thread, folder, name);
    path_append(name, end > name || *path == '/' ? end : stpcpy(name, UNREACHABLE), path);
    return traced_file_named(name);
}
