#include "accel/analysis/inventory.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_new(struct inventory *inventory, const struct step *step, uint64_t variant)
{
    uint64_t identity[] = {step->event.kind, variant, checksum_of(step->tail.at, step->tail.left)};
    uint64_t key = checksum_of(identity, sizeof identity);
    bool was_seen = idmap_get(&inventory->seen, key);
    require_memory(idmap_put(&inventory->seen, key, inventory));
    return !was_seen;
}

static void add_device(struct inventory *inventory, const struct stream *stream,
                       const struct step *step)
{
    const char *version = stream_note(stream, NOTE_XRT_VERSION);
    version = version ? version : "";
    if (!is_new(inventory, step, checksum_of(version, strlen(version))))
        return;
    struct device_entry *device = APPEND(inventory->devices, inventory->device_count);
    struct cursor texts = step->tail;
    device->name = xstrdup(cursor_text(&texts));
    device->address = xstrdup(cursor_text(&texts));
    device->driver = xstrdup(cursor_text(&texts));
    device->firmware = xstrdup(cursor_text(&texts));
    device->xrt_version = xstrdup(version);
    device->is_software = step->event.mode & DEVICE_IS_SOFTWARE;
}

static void add_image(struct inventory *inventory, const struct step *step)
{
    if (!is_new(inventory, step, step->event.size))
        return;
    struct image_entry *image = APPEND(inventory->images, inventory->image_count);
    image->is_elf = step->event.kind == EVENT_ELF;
    image->size = step->event.size;
    bytes_append(&image->reference, step->tail.at, step->tail.left);
    image->key = image_key(step->tail);
    require_memory(!image->reference.failed && idmap_put(&inventory->image_numbers, image->key,
                                                         (void *)inventory->image_count));
}

static void add_context(struct inventory *inventory, const struct step *step)
{
    bool is_exclusive = (step->event.mode & CONTEXT_HAS_ACCESS) && step->event.size == 0;
    if (!is_new(inventory, step, is_exclusive))
        return;
    struct cursor config = step->tail;
    cursor_take(&config, UUID_SIZE);
    struct bytes text = {0};
    bytes_format(&text, "%s", "");
    describe_config(config, &text);
    require_memory(!text.failed);
    *APPEND(inventory->contexts, inventory->context_count) = (struct context_entry){
        .flow = step->event.mode & CONTEXT_HAS_UUID ? "xclbin" : "ELF",
        .access = is_exclusive ? "exclusive" : "shared",
        .config = (char *)text.data,
    };
}

static void look_for_namesakes(struct inventory *inventory, const struct model *model,
                               const struct step *start)
{
    const struct accel_kernel *last = NULL;
    for (size_t i = 0; i < start->frame->run_count && !inventory->has_namesakes; i++) {
        const struct object *run = model_run(model, start->object, i);
        if (!run || run->kernel == last)
            continue;
        last = run->kernel;
        uint64_t name = checksum_of(last->name, strlen(last->name));
        void *design = (void *)(checksum_of(&last->design, sizeof last->design) | 1);
        inventory->has_namesakes = (idmap_get(&inventory->designs, name) ?: design) != design;
        require_memory(idmap_put(&inventory->designs, name, design));
    }
}

void inventory_apply(struct inventory *inventory, const struct stream *stream,
                     const struct model *model, const struct step *step)
{
    if (step->event.kind == EVENT_START)
        look_for_namesakes(inventory, model, step);
    else if (step->event.kind == EVENT_BUFFER)
        inventory->has_shared_memory |= (step->event.mode & BUFFER_IS_SHARED) != 0;
    else if (step->event.kind == EVENT_DEVICE)
        add_device(inventory, stream, step);
    else if (step->event.kind == EVENT_XCLBIN || step->event.kind == EVENT_ELF)
        add_image(inventory, step);
    else if (step->event.kind == EVENT_CONTEXT)
        add_context(inventory, step);
}

bool inventory_has_software_device(const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->device_count; i++)
        if (inventory->devices[i].is_software)
            return true;
    return false;
}

bool inventory_only_image(const struct inventory *inventory, bool is_elf, uint64_t *image,
                          struct error *error)
{
    const char *kind = is_elf ? "ELF" : "xclbin";
    size_t count = 0;
    for (size_t i = 0; i < inventory->image_count; i++)
        if (inventory->images[i].is_elf == is_elf && count++ == 0)
            *image = i;
    if (count > 1)
        return fail(error, "it has %s; `weft info` lists them, for --image",
                    count_text(count, kind).text);
    return count == 1 || fail(error, "it has no %s", kind);
}

const struct image_entry *inventory_image(const struct inventory *inventory, uint64_t image,
                                          struct error *error)
{
    if (image < inventory->image_count)
        return &inventory->images[image];
    error_set(error, "it has %s, so no image %" PRIu64,
              count_text(inventory->image_count, "image").text, image);
    return NULL;
}

bool inventory_number_of(const struct inventory *inventory, uint64_t key, uint64_t *image)
{
    *image = (uintptr_t)idmap_get(&inventory->image_numbers, key) - 1;
    return *image < inventory->image_count;
}

struct short_text instructions_text(const struct inventory *inventory,
                                    const struct kernel_design *design)
{
    struct short_text text = {""};
    uint64_t module;
    if (inventory_number_of(inventory, design->module, &module))
        snprintf(text.text, sizeof text.text, "image %" PRIu64, module);
    else if (design->instructions)
        snprintf(text.text, sizeof text.text, "%08" PRIx64, design->instructions >> 32);
    return text;
}

struct short_text design_text(const struct inventory *inventory, const struct kernel_design *design)
{
    struct short_text text = {""}, instructions = instructions_text(inventory, design);
    uint64_t image;
    int used = 0;
    if (inventory->has_namesakes && inventory_number_of(inventory, design->image, &image))
        used = snprintf(text.text, sizeof text.text, "image %u", (unsigned)image);
    if (inventory->has_namesakes && *instructions.text)
        snprintf(text.text + used, sizeof text.text - (size_t)used, "%sinstructions %s%.16s",
                 used ? ", " : "", design->module ? "in " : "", instructions.text);
    return text;
}

void describe_designs(const struct inventory *inventory, const struct designs *designs,
                      struct bytes *text)
{
    size_t start = text->size;
    bytes_format(text, "%s", "");
    for (size_t i = 0; i < designs->count; i++) {
        struct short_text name = design_text(inventory, &designs->first[i]);
        bytes_format(text, "%s%s", text->size > start && *name.text ? "; " : "", name.text);
    }
    bytes_format(text, "%s", designs->has_more && text->size > start ? "; and more" : "");
    require_memory(!text->failed);
}

void place_name_design(const struct inventory *inventory, struct place *place)
{
    place->design_name = design_text(inventory, &place->design);
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->device_count; i++) {
        struct device_entry *device = &inventory->devices[i];
        free(device->name);
        free(device->address);
        free(device->driver);
        free(device->firmware);
        free(device->xrt_version);
    }
    for (size_t i = 0; i < inventory->image_count; i++)
        bytes_free(&inventory->images[i].reference);
    for (size_t i = 0; i < inventory->context_count; i++)
        free(inventory->contexts[i].config);
    free(inventory->devices);
    free(inventory->images);
    free(inventory->contexts);
    idmap_free(&inventory->seen);
    idmap_free(&inventory->image_numbers);
    idmap_free(&inventory->designs);
}
