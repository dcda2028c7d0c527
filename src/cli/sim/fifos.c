#include "cli/sim/fifos.h"

#include "base/text/text.h"
#include "formats/fabric_file.h"

bool check_fifo_names(const struct mapping *mapping, struct error *error)
{
    for (size_t i = 0; i < named_count(&mapping->mesh); i++) {
        const struct named_setting *named = named_at(&mapping->mesh, i);
        if (!named->is_latency && !fifo_called(&mapping->design, named->name))
            return fail(error,
                        "the kernel has no FIFO \"%s\"; there is one before each operand that is "
                        "no constant and not fed back, and `weft dump nodes` lists them",
                        named->name);
    }
    return true;
}

static bool name_depths(struct mapping *mapping, struct error *error)
{
    const struct design *design = &mapping->design;
    for (size_t i = 0; i < named_count(&mapping->mesh); i++)
        if (!named_at(&mapping->mesh, i)->is_latency)
            named_at(&mapping->mesh, i)->value = TO_FIT;
    for (struct element *e = design->elements; e < design->elements + design->count.elements; e++)
        if (e->kind == ELEMENT_FIFO &&
            !mesh_set(&mapping->mesh, "fifo",
                      fifo_called(design, e->name) == e && is_setting_key(e->name)
                          ? e->name
                          : id_text(e->id).text,
                      id_text(e->depth).text, error))
            return false;
    return mapping_apply_settings(mapping, error);
}

bool write_sized_fabric(struct fifo_sizing *sizing, const char *path, struct error *error)
{
    return size_fifos(sizing, error) &&
           (!sizing->is_found || (name_depths(sizing->mapping, error) &&
                                  fabric_file_write(path, &sizing->mapping->mesh, error)));
}
