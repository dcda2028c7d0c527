#include "formats/xrt/artifacts.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct short_text artifact_name(uint64_t key)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, "capture_%016" PRIx64 ".bin", key);
    return name;
}

static char *path_of(const struct artifacts *artifacts, uint64_t key)
{
    return xformat("%s/%s", artifacts->folder, artifact_name(key).text);
}

/* The blocks' hashes spare reading the bytes. */
static uint64_t key_of(const struct spans *contents, struct range rest)
{
    struct running_checksum *checksum = checksum_begin();
    require_memory(checksum);
    for (struct span piece; spans_next(contents, &rest, &piece);) {
        const struct content *content = piece.value;
        bool has_bytes = content && content->block.form != BLOCK_ZEROS;
        const uint64_t place[] = {range_size(piece.range),
                                  has_bytes ? piece.range.start - content->origin : UINT64_MAX};
        checksum_add(checksum, place, sizeof place);
        if (has_bytes)
            checksum_add(checksum, &content->block, sizeof content->block);
    }
    return checksum_end(checksum);
}

struct matching {
    FILE *stream;
    bool is_same;
};

static void match_bytes(void *context, const uint8_t *bytes, size_t size)
{
    struct matching *matching = context;
    uint8_t found[BUFSIZ];
    for (size_t at = 0, step; matching->is_same && at < size; at += step) {
        step = min_u64(size - at, sizeof found);
        matching->is_same =
            fread(found, 1, step, matching->stream) == step && memcmp(found, bytes + at, step) == 0;
    }
}

static bool is_there_already(const struct artifacts *artifacts, const char *path,
                             const struct spans *contents, struct range range)
{
    struct stat status;
    struct error ignored; /* writing it then fails in the same way */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size != range_size(range))
        return false;
    struct matching matching = {fopen(path, "rbe"), true};
    if (!matching.stream)
        return false;
    bool is_read =
        contents_read(contents, range, artifacts->blobs, match_bytes, &matching, &ignored);
    fclose(matching.stream);
    return is_read && matching.is_same;
}

bool artifacts_write(struct artifacts *artifacts, const struct spans *contents, struct range range,
                     uint64_t *key, struct error *error)
{
    *key = key_of(contents, range);
    if (idmap_get(&artifacts->written, *key))
        return true;
    require_memory(idmap_put(&artifacts->written, *key, artifacts));
    char *path = path_of(artifacts, *key);
    if (access(path, F_OK) != 0)
        *APPEND(artifacts->fresh, artifacts->fresh_count) = *key;
    struct output output;
    bool ok = is_there_already(artifacts, path, contents, range) ||
              (output_open(&output, path, FILE_CAPTURE_DATA, 0600, error) &&
               output_finish(&output,
                             contents_read(contents, range, artifacts->blobs, bytes_to_stream,
                                           output.stream, error),
                             error));
    free(path);
    return ok;
}

void artifacts_close(struct artifacts *artifacts, bool are_kept)
{
    for (size_t i = 0; !are_kept && i < artifacts->fresh_count; i++) {
        char *path = path_of(artifacts, artifacts->fresh[i]);
        unlink(path);
        free(path);
    }
    free(artifacts->fresh);
    idmap_free(&artifacts->written);
}
