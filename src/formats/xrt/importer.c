#include "formats/xrt/importer.h"

#include "base/app/alloc.h"
#include "base/app/files/overwrite.h"
#include "base/limits.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "formats/xrt/replay_json.h"
#include "store/format/note_keys.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 16 << 20,
    LEAST_LEFT_IN_FILE = 1 << 20,
};

static bool leaves_data_in_files;

void replay_json_leave_data_in_files(void)
{
    leaves_data_in_files = true;
}

bool importer_leaves_in_file(uint64_t size)
{
    return leaves_data_in_files && size >= LEAST_LEFT_IN_FILE;
}

uint64_t importer_key(const char *kind, const char *name)
{
    return checksum_of(name, strlen(name)) + checksum_of(kind, strlen(kind));
}

struct resource *importer_make(struct importer *work)
{
    struct resource *resource = pool_take(&work->pool, sizeof *resource);
    resource->id = ++work->object_count;
    return resource;
}

struct resource *importer_define(struct importer *work, const char *kind, yajl_val item,
                                 struct error *error)
{
    const char *name = json_string_at(item, "name");
    if (!*name || idmap_get(&work->resources, importer_key(kind, name))) {
        error_set(error, *name ? "a second %s is named \"%s\"" : "a %s has no name%s", kind, name);
        return NULL;
    }
    struct resource *resource = importer_make(work);
    require_memory(idmap_put(&work->resources, importer_key(kind, name), resource));
    return resource;
}

struct resource *importer_find(struct importer *work, const char *kind, yajl_val item,
                               struct error *error)
{
    struct resource *resource =
        idmap_get(&work->resources, importer_key(kind, json_string_at(item, kind)));
    if (!resource)
        error_set(error, "no %s is named \"%s\"", kind, json_string_at(item, kind));
    return resource;
}

void importer_add(struct importer *work, struct event event, struct cursor tail)
{
    event.thread = work->thread;
    event_file_add(&work->events, event, tail.at, tail.left);
}

void importer_become(struct importer *work, const char *name)
{
    if (!parse_count(name, &work->thread))
        work->thread = (uint32_t)checksum_of(name, strlen(name));
}

/* A capture comes from a stranger, and must not make a recording of the reader's own files. */
static int open_artifact(const struct importer *work, const char *name, char real[PATH_MAX],
                         uint64_t *size, struct error *error)
{
    char joined[PATH_MAX];
    size_t length = strlen(work->folder);
    struct stat status;
    int fd = -1;
    if (snprintf(joined, sizeof joined, "%s/%s", work->folder, name) >= PATH_MAX)
        error_set(error, "a file's name is too long");
    else if (*name != '/' && !realpath(joined, real))
        error_set_errno(error, "file \"%s\"", name);
    else if (*name == '/' || strncmp(real, work->folder, length) != 0 ||
             (length > 1 && real[length] && real[length] != '/'))
        error_set(error, "file \"%s\" lies outside the capture's folder", name);
    else if (stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        error_set(error, "\"%s\" is not a regular file", name);
    else if ((fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)) < 0)
        error_set_errno(error, "cannot open file \"%s\"", name);
    else
        *size = (uint64_t)status.st_size;
    if (fd >= 0)
        overwrite_protect(real);
    return fd;
}

static void store_bytes(struct importer *work, const void *bytes, size_t size)
{
    struct cursor reference = event_file_store(&work->events, bytes, size);
    bytes_append(&work->tail, reference.at, reference.left);
    require_memory(!work->tail.failed);
}

/* Large data mostly repeats an earlier file's, and is then only hashed. */
static bool store_piece(struct importer *work, int fd, struct range piece, bool may_map)
{
    size_t size = range_size(piece);
    void *mapped =
        may_map && size > BLOCK_SIZE
            ? mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, (off_t)piece.start)
            : MAP_FAILED;
    if (mapped != MAP_FAILED) {
        store_bytes(work, mapped, size);
        return munmap(mapped, size) == 0;
    }
    work->data.size = 0;
    require_memory(bytes_extend(&work->data, size));
    if (!read_exactly(fd, work->data.data, size, piece.start))
        return false;
    store_bytes(work, work->data.data, size);
    return true;
}

/* Closes the file. */
static bool store_file(struct importer *work, int fd, bool is_image, struct blob *blob)
{
    uint64_t piece_size = is_image ? blob->size : PIECE_SIZE;
    bool is_read = true;
    work->tail.size = 0;
    for (uint64_t at = 0; is_read && at < blob->size; at += piece_size)
        is_read = store_piece(work, fd, (struct range){at, min_u64(at + piece_size, blob->size)},
                              !is_image);
    close(fd);
    blob->reference = cursor_over(work->tail.data, work->tail.size);
    return is_read;
}

bool importer_store_image(struct importer *work, const char *name, struct blob *blob,
                          struct error *error)
{
    int fd = open_artifact(work, name, (char[PATH_MAX]){0}, &blob->size, error);
    if (fd < 0)
        return false;
    if (blob->size > 0 && blob->size <= LARGEST_IMAGE)
        return store_file(work, fd, true, blob) ||
               fail_errno(error, "cannot read file \"%s\"", name);
    close(fd);
    return blob->size ? fail(error, "file \"%s\" is larger than the limit of %d bytes", name,
                             LARGEST_IMAGE)
                      : fail(error, "file \"%s\" is empty", name);
}

static int open_data(const struct importer *work, const char *name, uint64_t size,
                     char path[PATH_MAX], struct error *error)
{
    uint64_t file_size = 0;
    int fd = open_artifact(work, name, path, &file_size, error);
    if (fd < 0 || file_size == size)
        return fd;
    close(fd);
    error_set(error, "file \"%s\" has %s, and its buffer has %" PRIu64, name,
              count_text(file_size, "byte").text, size);
    return -1;
}

bool importer_locate_data(const struct importer *work, const char *name, uint64_t size,
                          char path[PATH_MAX], struct error *error)
{
    int fd = open_data(work, name, size, path, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool importer_store_data(struct importer *work, const char *name, uint64_t size, struct blob *blob,
                         struct error *error)
{
    uint64_t key = importer_key("file", name);
    const struct blob *known = idmap_get(&work->references, key);
    if (known && known->size == size) {
        *blob = *known;
        return true;
    }
    int fd = open_data(work, name, size, (char[PATH_MAX]){0}, error);
    if (fd < 0)
        return false;
    blob->size = size;
    if (!store_file(work, fd, false, blob))
        return fail_errno(error, "cannot read file \"%s\"", name);
    if (size > BLOCK_SIZE) { /* small ones are many, and quick to read again */
        blob->reference.at = pool_copy(&work->pool, blob->reference.at, blob->reference.left);
        require_memory(
            idmap_put(&work->references, key, pool_copy(&work->pool, blob, sizeof *blob)));
    }
    return true;
}

bool replay_json_recognises(const char *path, int fd)
{
    char start[4096] = "";
    if (pread(fd, start, sizeof start - 1, 0) < 0)
        return false;
    const char *slash = strrchr(path, '/');
    return strcasecmp(slash ? slash + 1 : path, REPLAY_JSON_NAME) == 0 ||
           (json_starts_object(start) &&
            (strstr(start, "\"execution\"") || strstr(start, "\"resources\"")));
}

static bool write_notes(struct importer *work, struct error *error)
{
    yajl_val outline = work->json.outline, settings = json_member(outline, "ini");
    yajl_val iterations = json_member(json_member(outline, "execution"), "iterations");
    const char *version = json_string_at(outline, "version");
    uint64_t count = 1;
    if (*version && strncmp(version, "1.", 2) != 0)
        return fail(error, "%s: its version is %s, and this weft reads 1.0", work->json.path,
                    version);
    if (iterations && !(json_whole(iterations, &count) && count > 0))
        return fail(error, "%s: \"iterations\" takes a number from 1 up", work->json.path);
    event_file_note(&work->events, NOTE_ROLE, ROLE_TRACE);
    /* Streams are read in the order of their dates, and so captures in the order of their files. */
    event_file_note(&work->events, NOTE_DATE, id_text(moment_now().date).text);
    event_file_note(&work->events, NOTE_ITERATIONS, id_text(count).text);
    event_file_note(&work->events, NOTE_GAP,
                    "XRT's capture holds no times, transfers or results; its frames are taken to "
                    "have completed");
    if (YAJL_IS_OBJECT(settings) && settings->u.object.len > 0)
        event_file_note(
            &work->events, NOTE_GAP,
            "the capture's \"ini\" settings are not applied; put those that you trust in xrt.ini");
    return true;
}

bool replay_json_import(const char *path, const char *folder, FILE *recording, struct error *error)
{
    struct importer work = {0};
    char *own = xstrdup(path);
    folder = folder ?: dirname(own);
    event_file_begin(&work.events, recording);
    bool ok = json_lists_open(&work.json, path, error) &&
              (realpath(folder, work.folder) || fail_errno(error, "%s", folder)) &&
              write_notes(&work, error) && import_resources(&work, error) &&
              import_frames(&work, error);
    event_file_end(&work.events, NULL);
    json_lists_close(&work.json);
    pool_free(&work.pool);
    idmap_free(&work.resources);
    idmap_free(&work.references);
    idmap_free(&work.modules);
    bytes_free(&work.data);
    bytes_free(&work.tail);
    free(own);
    return ok;
}
