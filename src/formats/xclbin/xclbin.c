#include "formats/xclbin/xclbin.h"

#include "base/app/alloc.h"
#include "formats/uuid.h"
#include "formats/xclbin/metadata.h"
#include "sim/kernel/image.h"

#include <stdio.h>

/* XRT's structures, with their padding spelt out so that every byte is defined. */
struct file_header {
    char magic[8];
    int32_t signature_size;
    uint8_t reserved_and_key[284];
    uint64_t unique_id, file_size, timestamps[2];
    uint16_t patch_version;
    uint8_t major_version, minor_version;
    uint16_t mode, actions;
    struct uuid interface;
    char platform[64];
    struct uuid uuid;
    char debug_file[16];
    uint32_t section_count, padding;
};

struct section_header {
    uint32_t kind;
    char name[16];
    uint32_t padding;
    uint64_t offset, size;
};

struct memory_bank {
    uint8_t type, is_used, padding[6];
    uint64_t kibibytes, address;
    char tag[16];
};

struct compute_unit {
    uint32_t type, properties;
    uint64_t address;
    char name[64];
};

struct connection {
    uint32_t argument, unit, bank;
};

/* Offsets count from the start of the partition's section. */
struct array {
    uint32_t count, offset;
};

struct partition {
    uint32_t schema, name_offset, operations_per_cycle, padding;
    uint64_t fingerprints[2];
    uint16_t columns, more_padding[3];
    struct array start_columns;
    uint8_t reserved[72];
    struct array images;
    uint8_t more_reserved[56];
};

struct partition_image {
    struct uuid uuid;
    struct array bytes, groups;
    uint8_t reserved[64];
};

struct image_group {
    uint32_t name_offset, type;
    uint64_t id;
    struct array kernel_ids, preceding_groups;
    uint8_t reserved[64];
};

_Static_assert(sizeof(struct file_header) == 456 && sizeof(struct section_header) == 40 &&
                   sizeof(struct memory_bank) == 40 && sizeof(struct compute_unit) == 80 &&
                   sizeof(struct partition) == 184 && sizeof(struct partition_image) == 96 &&
                   sizeof(struct image_group) == 96,
               "the sizes that XRT expects");

enum {
    ALIGNMENT = 8,
    MEMORY_DRAM = 2,
    BANK_KIBIBYTES = 64 << 20,
    UNIT_IS_KERNEL = 1,
    GROUP_IS_PRIMARY = 1,
};

/* Appends at the next aligned offset, and returns that. */
static uint32_t place(struct bytes *bytes, const void *data, size_t size)
{
    bytes_append_uint(bytes, 0, -bytes->size % ALIGNMENT);
    uint32_t offset = (uint32_t)bytes->size;
    bytes_append(bytes, data, size);
    return offset;
}

static void overwrite(struct bytes *bytes, size_t offset, const void *data, size_t size)
{
    if (!bytes->failed)
        memcpy(bytes->data + offset, data, size);
}

static void write_memory(const struct xclbin_contents *contents, struct bytes *section)
{
    (void)contents;
    struct memory_bank bank = {MEMORY_DRAM, true, .kibibytes = BANK_KIBIBYTES, .tag = "HOST"};
    bytes_append_uint(section, 1, 4);
    place(section, &bank, sizeof bank);
}

static void write_units(const struct xclbin_contents *contents, struct bytes *section)
{
    bytes_append_uint(section, contents->kernel_count, 4);
    for (unsigned i = 0; i < contents->kernel_count; i++) {
        struct compute_unit unit = {UNIT_IS_KERNEL, .address = unit_address(i)};
        snprintf(unit.name, sizeof unit.name, "%.*s:" UNIT_NAME_FORMAT, MAX_KERNEL_NAME,
                 contents->kernels[i].name, i);
        place(section, &unit, sizeof unit);
    }
}

static void write_connections(const struct xclbin_contents *contents, struct bytes *section)
{
    uint32_t count = 0;
    bytes_append_uint(section, 0, sizeof count);
    struct xclbin_argument argument;
    for (unsigned kernel = 0; kernel < contents->kernel_count; kernel++)
        for (unsigned i = 0; xclbin_argument(contents, kernel, i, &argument); i++)
            if (argument.is_buffer) {
                bytes_append(section, &(struct connection){i, kernel, 0},
                             sizeof(struct connection));
                count++;
            }
    overwrite(section, 0, &count, sizeof count);
}

static struct partition_image place_image(const struct kernel *kernel, uint64_t id,
                                          struct bytes *section)
{
    struct bytes image = {0};
    image_encode(kernel, &image);
    section->failed |= image.failed;
    struct image_group group = {.type = GROUP_IS_PRIMARY, .id = id};
    group.name_offset = place(section, kernel->name, strlen(kernel->name) + 1);
    group.kernel_ids = (struct array){1, place(section, &id, sizeof id)};
    struct partition_image placed = {.uuid = uuid_of_content(image.data, image.size)};
    placed.bytes = (struct array){(uint32_t)image.size, place(section, image.data, image.size)};
    placed.groups = (struct array){1, place(section, &group, sizeof group)};
    bytes_free(&image);
    return placed;
}

static void write_partition(const struct xclbin_contents *contents, struct bytes *section)
{
    struct partition partition = {.columns = 1};
    place(section, &partition, sizeof partition);
    partition.name_offset = place(section, "weft", sizeof "weft");
    partition.start_columns = (struct array){1, place(section, &(uint16_t){0}, sizeof(uint16_t))};

    struct bytes images = {0};
    for (unsigned i = 0; i < contents->kernel_count; i++) {
        struct partition_image image = place_image(&contents->kernels[i], kernel_id(i), section);
        bytes_append(&images, &image, sizeof image);
    }
    section->failed |= images.failed;
    partition.images =
        (struct array){contents->kernel_count, place(section, images.data, images.size)};
    overwrite(section, 0, &partition, sizeof partition);
    bytes_free(&images);
}

static const struct section_row {
    struct section_header header;
    void (*write)(const struct xclbin_contents *contents, struct bytes *section);
} sections[] = {
    {{2, .name = "metadata"}, xclbin_write_metadata}, /* EMBEDDED_METADATA */
    {{6, .name = "memory"}, write_memory},            /* MEM_TOPOLOGY */
    {{8, .name = "units"}, write_units},              /* IP_LAYOUT */
    {{7, .name = "connections"}, write_connections},  /* CONNECTIVITY */
    {{32, .name = "kernels"}, write_partition},       /* AIE_PARTITION */
};

void xclbin_write(const struct xclbin_contents *contents, struct bytes *file)
{
    struct {
        struct file_header file;
        struct section_header sections[COUNT_OF(sections)];
    } headers = {.file = {.magic = "xclbin2",
                          .signature_size = -1,
                          .major_version = 2,
                          .minor_version = 25,
                          .platform = "weft",
                          .section_count = COUNT_OF(sections)}};
    place(file, &headers, sizeof headers);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct bytes section = {0};
        sections[i].write(contents, &section);
        file->failed |= section.failed;
        headers.sections[i] = sections[i].header;
        headers.sections[i].offset = place(file, section.data, section.size);
        headers.sections[i].size = section.size;
        bytes_free(&section);
    }
    headers.file.file_size = file->size;
    headers.file.uuid = uuid_of_content(file->data, file->size);
    overwrite(file, 0, &headers, sizeof headers);
}
