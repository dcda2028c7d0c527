/* Loads the recorded xclbins and ELFs, or the files that the user gives in their place. */
#include "replay/xrt/actions.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/limits.h"

static size_t find_replacement(const struct directions *directions, const struct step *step)
{
    uint64_t key = image_key(step->tail);
    size_t i = 0;
    while (i < directions->replacement_count && directions->replacements[i].key != key)
        i++;
    return i;
}

static bool read_recorded(struct player *player, const struct step *step, struct bytes *image,
                          struct error *error)
{
    if (step->event.size > LARGEST_IMAGE)
        return fail(error, "it is larger than the limit of %d bytes", LARGEST_IMAGE);
    require_memory(bytes_extend(image, step->event.size + 1));
    image->data[--image->size] = 0;
    return blob_read(player->blobs, (struct blob){step->tail, step->event.size}, image->data,
                     error);
}

static bool check_xclbin(const struct bytes *image, struct error *error)
{
    return xclbin_is_whole(image->data, image->size) ||
           fail(error, "it is no xclbin, or shorter than its header says");
}

static bool read_xclbin(struct player *player, const struct step *step, struct bytes *image,
                        struct error *error)
{
    const struct directions *directions = &player->shared->directions;
    size_t which = find_replacement(directions, step);
    if (!read_recorded(player, step, image, error) || !check_xclbin(image, error))
        return false;
    if (which == directions->replacement_count)
        return true;
    memcpy(player->uuids[which].recorded, image->data + XCLBIN_UUID_OFFSET, UUID_SIZE);
    image->size = 0;
    if (!file_read(directions->replacements[which].path, LARGEST_IMAGE, image, error) ||
        !check_xclbin(image, error))
        return false;
    memcpy(player->uuids[which].replaced, image->data + XCLBIN_UUID_OFFSET, UUID_SIZE);
    return true;
}

bool load_xclbin(struct player *player, const struct step *step, struct error *error)
{
    struct bytes image = {0};
    uint8_t uuid[UUID_SIZE];
    void *xclbin[3] = {0}; /* up to XRT 2.13, a table of virtual functions precedes the handle */
    bool ok = read_xclbin(player, step, &image, error) &&
              xrt_call(XCLBIN_NEW, WORDS((word)xclbin, (word)image.data), NULL, error);
    bytes_free(&image);
    if (!ok)
        return false;
    ok = xrt_call(step->event.mode == XCLBIN_LOAD ? DEVICE_LOAD_XCLBIN : DEVICE_REGISTER_XCLBIN,
                  WORDS((word)uuid, handle_of(player, step->event.object), (word)xclbin), NULL,
                  error);
    void **handle = xclbin[2] ? xclbin + 1 : xclbin;
    edge_release((struct handle){handle[0], handle[1]});
    return ok;
}

bool make_elf(struct player *player, const struct step *step, struct error *error)
{
    const struct directions *directions = &player->shared->directions;
    size_t which = find_replacement(directions, step);
    struct replica *elf = add_replica(player, step);
    return (which < directions->replacement_count
                ? file_read(directions->replacements[which].path, LARGEST_IMAGE, &elf->image, error)
                : read_recorded(player, step, &elf->image, error)) &&
           xrt_call(ELF_NEW, WORDS((word)&elf->handle, (word)elf->image.data, elf->image.size),
                    NULL, error);
}

const uint8_t *take_uuid(const struct player *player, struct cursor *tail)
{
    static const uint8_t none[UUID_SIZE];
    const uint8_t *uuid = cursor_take(tail, UUID_SIZE) ?: none;
    for (size_t i = 0; i < player->shared->directions.replacement_count; i++)
        if (memcmp(uuid, player->uuids[i].recorded, UUID_SIZE) == 0)
            return player->uuids[i].replaced;
    return uuid;
}
