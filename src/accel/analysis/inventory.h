/* The distinct devices, images and contexts that a recording's processes used. Zeroed is empty. */
#pragma once

#include "accel/model/describe.h"
#include "store/read/recording.h"

struct device_entry {
    char *name, *address, *driver, *firmware, *xrt_version; /* "" where unknown */
    bool is_software;
};

struct image_entry {
    bool is_elf;
    uint64_t size, key;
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
    bool has_shared_memory;
    bool has_namesakes; /* kernels of one name were started as different designs */
    struct idmap seen, image_numbers, designs; /* the last by kernels' names */
};

void inventory_apply(struct inventory *inventory, const struct stream *stream,
                     const struct model *model, const struct step *step);
bool inventory_has_software_device(const struct inventory *inventory);
/* The number of the one ELF, or of the one xclbin. */
bool inventory_only_image(const struct inventory *inventory, bool is_elf, uint64_t *image,
                          struct error *error);
const struct image_entry *inventory_image(const struct inventory *inventory, uint64_t image,
                                          struct error *error);
/* False if the key is of no image. */
bool inventory_number_of(const struct inventory *inventory, uint64_t key, uint64_t *image);
/* "3f2a91c0", the start of their checksum; "image 2" for a module; or empty. */
struct short_text instructions_text(const struct inventory *inventory,
                                    const struct kernel_design *design);
/* "image 1, instructions 3f2a91c0". These are empty unless there are namesakes. */
struct short_text design_text(const struct inventory *inventory,
                              const struct kernel_design *design);
void describe_designs(const struct inventory *inventory, const struct designs *designs,
                      struct bytes *text);
void place_name_design(const struct inventory *inventory, struct place *place);
void inventory_free(struct inventory *inventory);
