#include "probe/daos/dfs_names.h"

#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/maps/handles.h"
#include "storage/record/pattern.h"
#include "storage/record/record_id.h"

struct occupant {
    struct trie_node node; /* its key is the record id that the path alone would have */
    struct io_file *_Atomic file;
};

/* In a room: from the root, or from a folder whose own path this process does not know. */
struct located {
    uint64_t uuids[OBJECT_HIGH], folder_id;
    char path[];
};

static struct handle_map mounts, handles;
static struct trie occupants;

void dfs_mounted(word mount, word container_handle)
{
    handle_put(&mounts, mount, (void *)container_of_handle(container_handle));
}

void dfs_unmounted(word mount)
{
    handle_remove(&mounts, mount);
}

/* One that was mounted out of sight tells its container's handle, from version 2.4 on. */
static const struct container *container_of_mount(word mount)
{
    static struct real borrow = {.name = "dfs_cont_get"}, give_back = {.name = "dfs_cont_put"};
    const struct container *container = handle_get(&mounts, mount);
    word handle = 0;
    if (container || !mount || daos_ask(&borrow, mount, (word)&handle, 0) != 0)
        return container ? container : container_of_handle(0);
    dfs_mounted(mount, handle);
    container = container_of_handle(handle);
    daos_ask(&give_back, mount, handle, 0);
    return container;
}

struct io_file *dfs_file_with_id(word mount, struct object_id id)
{
    return object_in(container_of_mount(mount), id);
}

static struct io_file *identify(word mount, word handle)
{
    static struct real get_id = {.name = "dfs_obj2id"};
    struct object_id id = {0};
    daos_ask(&get_id, handle, (word)&id, 0);
    struct io_file *file = dfs_file_with_id(mount, id);
    if (mount)
        handle_put(&handles, handle, file);
    return file;
}

struct io_file *dfs_file_of(word mount, word handle)
{
    return handle_get(&handles, handle) ?: identify(mount, handle);
}

void dfs_released(word handle)
{
    handle_remove(&handles, handle);
}

/* Gives the record id that the path alone would have. */
static uint64_t locate(const struct dfs_place *place, struct located *located)
{
    const struct io_file *folder = place->folder ? dfs_file_of(place->mount, place->folder) : NULL;
    const char *start = folder && folder->object ? folder->object->path : "/";
    memcpy(located->uuids, container_of_mount(place->mount)->uuids, sizeof located->uuids);
    located->folder_id = !start                     ? folder->node.key
                         : folder && folder->object ? folder->object->facts[OBJECT_FOLDER]
                                                    : 0;
    char *end = stpcpy(located->path, start ? start : "");
    for (const char *part = place->name ? place->name : "", *next; *part;
         part = next + (*next == '/')) {
        next = strchrnul(part, '/');
        size_t length = (size_t)(next - part);
        if (length == 0 || (length == 1 && *part == '.') ||
            (size_t)(end - located->path) + length > 3 * PATH_MAX)
            continue;
        end = stpcpy(end, end > located->path && end[-1] != '/' ? "/" : "");
        end = mempcpy(end, part, length);
    }
    *end = 0;
    return record_id_of(located, (size_t)(end - (char *)located));
}

/* The first path stays, unless a whole one follows a part. */
static void give_path(struct io_file *file, const struct located *located)
{
    struct io_object *object = file->object;
    if (!object || !*located->path ||
        (object->path && (located->folder_id || !object->facts[OBJECT_FOLDER])))
        return;
    size_t size = strlen(located->path) + 1;
    char *copy = arena_take(size);
    if (!copy) {
        probe_lacks_memory();
        return;
    }
    const struct settings *settings = probe_settings();
    if (path_matches(located->path, settings->exclude) &&
        !path_matches(located->path, settings->include))
        file->unwanted_apis = 1 << API_DFS | 1 << API_DAOS;
    object->facts[OBJECT_FOLDER] = located->folder_id;
    object->path = memcpy(copy, located->path, size);
    file->announced_in = 0;
}

static struct io_file *settle_place(const struct dfs_place *place, struct io_file *file,
                                    bool replaces)
{
    struct located *located = (struct located *)scratch_take();
    uint64_t id = located ? locate(place, located) : 0;
    struct occupant *occupant = located ? trie_get(&occupants, id, sizeof *occupant) : NULL;
    if (!occupant) {
        probe_lacks_memory();
        return &excluded_file;
    }
    if (replaces)
        occupant->file = file;
    file = occupant->file;
    if (!file && !replaces) {
        const uint64_t *uuids = located->uuids;
        file = file_of_object(
            id, (const uint64_t[OBJECT_FACTS]){uuids[0], uuids[1], uuids[2], uuids[3]});
    }
    if (file)
        give_path(file, located);
    scratch_give_back((char *)located);
    return file;
}

void dfs_put_at(const struct dfs_place *place, struct io_file *file)
{
    settle_place(place, file, true);
}

struct io_file *dfs_file_at(const struct dfs_place *place, struct io_file *known)
{
    if (!place->name && place->folder)
        return dfs_file_of(place->mount, place->folder);
    return settle_place(place, known, known);
}

struct io_file *dfs_opened(word mount, word handle, const struct dfs_place *place)
{
    struct io_file *file = identify(mount, handle);
    if (place)
        dfs_put_at(place, file);
    return file;
}
