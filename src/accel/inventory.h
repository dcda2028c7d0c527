/* The distinct devices, images and contexts that a recording's processes used. Zeroed is empty. */
#pragma once

#include "accel/model.h"
#include "store/recording.h"

struct device_entry {
    char *name, *address, *driver, *firmware, *xrt_version; /* "" where unknown */
    bool is_software;
};

struct image_entry {
    bool is_elf;
    uint64_t size;
    struct bytes reference;
};

struct context_entry {
    const char *flow;   /* "xclbin" or "ELF" */
    const char *access; /* "shared" or "exclusive" */
    char *config;
};

struct inventory {
    struct device_entry *devices;
    struct image_entry *images;
    struct context_entry *contexts;
    size_t device_count, image_count, context_count;
    struct idmap seen;
};

void inventory_apply(struct inventory *inventory, const struct stream *stream,
                     const struct step *step);
bool inventory_has_software_device(const struct inventory *inventory);
/* The number of the one ELF, or of the one xclbin. */
bool inventory_only_image(const struct inventory *inventory, bool is_elf, uint64_t *image,
                          struct error *error);
const struct image_entry *inventory_image(const struct inventory *inventory, uint64_t image,
                                          struct error *error);
void inventory_free(struct inventory *inventory);
