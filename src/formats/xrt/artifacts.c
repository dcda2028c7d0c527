#include "formats/xrt/artifacts.h"

#include "base/alloc.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdlib.h>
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
    bool ok = output_open(&output, path, 0600, error) &&
              output_finish(&output,
                            contents_read(contents, range, artifacts->blobs, bytes_to_stream,
                                          output.stream, error),
                            error);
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
