#include "accel/model/kernels.h"

#include "accel/record/xrt_abi.h"
#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    /* A program may write new instructions for every frame; past these, they go unnamed. */
    MOST_INSTRUCTION_STREAMS = 1024,
};

/* Where the recording does not give an xclbin's UUID, it is filed under 0, unless it has a rival.
 */
static void add_xclbin(struct model *model, const struct step *step)
{
    uintptr_t key = image_key(step->tail), known = (uintptr_t)idmap_get(&model->xclbins, 0);
    bool has_rival = !step->event.value && known && known != key;
    require_memory(
        idmap_put(&model->xclbins, step->event.value, (void *)(has_rival ? UINTPTR_MAX : key)));
}

static uint64_t xclbin_named(const struct model *model, struct cursor tail)
{
    const uint8_t *uuid = cursor_take(&tail, UUID_SIZE);
    uintptr_t key = (uintptr_t)((uuid ? idmap_get(&model->xclbins, key_of_uuid(uuid)) : NULL)
                                    ?: idmap_get(&model->xclbins, 0));
    return key == UINTPTR_MAX ? 0 : key;
}

static uint64_t image_of(const struct object *object)
{
    return object && !object->has_several_images ? object->image : 0;
}

void kernels_follow_images(struct model *model, const struct step *step)
{
    struct object *object = step->object;
    switch (step->event.kind) {
    case EVENT_XCLBIN:
        add_xclbin(model, step);
        break;
    case EVENT_ELF:
        object->image = image_key(step->tail);
        break;
    case EVENT_MODULE:
        object->image = image_of(step->other);
        break;
    case EVENT_CONTEXT:
        object->image = step->event.mode & CONTEXT_HAS_UUID
                            ? xclbin_named(model, step->tail)
                            : image_of(model_object(model, step->event.value));
        break;
    case EVENT_ADD_CONFIG:
        object->has_several_images |= object->image && object->image != step->other->image;
        object->image = step->other->image;
        break;
    default:
        break;
    }
}

/* `texts` is the kernel's name, then each parameter's name and type. */
static const struct accel_kernel *describe_kernel(struct model *model, struct cursor texts,
                                                  struct kernel_design design)
{
    uint64_t key = checksum_of(texts.at, texts.left) + checksum_of(&design, sizeof design);
    struct accel_kernel *kernel = idmap_get(&model->kernels, key);
    if (kernel)
        return kernel;
    kernel = xcalloc(1, sizeof *kernel);
    *kernel = (struct accel_kernel){model->kernels.count, design,
                                    .texts = xcalloc(texts.left + 1, 1), .original = kernel};
    if (texts.left)
        texts.at = memcpy(kernel->texts, texts.at, texts.left);
    kernel->name = cursor_text(&texts);
    while (texts.left > 0) {
        struct parameter *parameter = APPEND(kernel->parameters, kernel->parameter_count);
        parameter->name = cursor_text(&texts);
        parameter->type = cursor_text(&texts);
    }
    require_memory(idmap_put(&model->kernels, key, kernel));
    return kernel;
}

const struct accel_kernel *kernel_of_step(struct model *model, const struct step *step)
{
    struct kernel_design design = {step->other && step->other->kind == EVENT_DEVICE
                                       ? xclbin_named(model, step->tail)
                                       : image_of(step->other),
                                   .module = image_of(model_object(model, step->event.value))};
    struct cursor texts = step->tail;
    cursor_take(&texts, UUID_SIZE);
    return describe_kernel(model, texts, design);
}

const struct accel_kernel *unknown_kernel(struct model *model)
{
    static const char name[] = "(unknown)";
    return describe_kernel(model, cursor_over(name, sizeof name), (struct kernel_design){0});
}

const struct accel_kernel *
kernel_with_instructions(struct model *model, const struct accel_kernel *kernel, uint64_t checksum)
{
    if (kernel->design.instructions == checksum)
        return kernel;
    if (!checksum)
        return kernel->original;
    uint64_t key = checksum_of((uint64_t[]){kernel->index, checksum}, 2 * sizeof checksum);
    struct accel_kernel *variant = idmap_get(&model->kernels, key);
    if (variant || model->instruction_streams == MOST_INSTRUCTION_STREAMS)
        return variant ?: kernel->original;
    model->instruction_streams++;
    variant = xcalloc(1, sizeof *variant);
    *variant = *kernel;
    variant->design.instructions = checksum;
    require_memory(idmap_put(&model->kernels, key, variant));
    return variant;
}

void kernels_free(struct model *model)
{
    size_t position = 0;
    for (struct accel_kernel *kernel; (kernel = idmap_next(&model->kernels, &position));) {
        if (!kernel->design.instructions) {
            free(kernel->parameters);
            free(kernel->texts);
        }
        free(kernel);
    }
    idmap_free(&model->kernels);
    idmap_free(&model->xclbins);
}

void designs_add(struct designs *designs, const struct kernel_design *design)
{
    designs->key =
        designs->key * 31 + (design->image * 7 + design->module) * 7 + design->instructions;
    for (size_t i = 0; i < designs->count; i++)
        if (memcmp(&designs->first[i], design, sizeof *design) == 0)
            return;
    if (designs->count < DESIGNS_NAMED)
        designs->first[designs->count++] = *design;
    else
        designs->has_more = true;
}
