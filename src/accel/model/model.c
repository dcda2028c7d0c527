#include "accel/model/model.h"

#include "store/format/hash.h"

#include <string.h>

struct object *model_object(const struct model *model, uint64_t id)
{
    return idmap_get(&model->objects, id);
}

size_t count_runs(const struct object *work)
{
    return work->kind == EVENT_RUN ? 1 : work->run_count;
}

struct object *model_run(const struct model *model, const struct object *work, size_t position)
{
    struct object *run =
        model_object(model, work->kind == EVENT_RUN ? work->id : work->runs[position]);
    return run && run->kind == EVENT_RUN ? run : NULL;
}

uint64_t frame_key(const struct frame *frame)
{
    return checksum_of(frame->label, strlen(frame->label)) + frame->designs.key;
}

uint64_t image_key(struct cursor reference)
{
    return checksum_of(reference.at, reference.left);
}
