#include "storage/record/lustre_attribute.h"

enum {
    MAGIC_PLAIN = 0x0bd10bd0,
    MAGIC_WITH_POOL = 0x0bd30bd0,
    MAGIC_COMPOSITE = 0x0bd60bd0,
    MAGIC_EXTENSIBLE = 0x0bd80bd0,
    COMPOSITE_HEAD_SIZE = 32,
    ENTRY_SIZE = 48,
    POOL_SIZE = 16,
    TARGET_SIZE = 24,
    IS_INSTANTIATED = 0x10,
    ON_METADATA_TARGET = 0x100,
    IS_OVERSTRIPED = 0x200,
};

struct component {
    uint64_t id, flags, start, end;
    struct cursor plain;
};

static bool is_composite(struct cursor attribute)
{
    uint64_t magic = cursor_uint(&attribute, 4);
    return magic == MAGIC_COMPOSITE || magic == MAGIC_EXTENSIBLE;
}

static size_t count_components(struct cursor attribute)
{
    bool has_count = is_composite(attribute);
    cursor_take(&attribute, 14);
    return has_count ? cursor_uint(&attribute, 2) : 1;
}

static struct component component_at(struct cursor attribute, size_t position)
{
    struct component component = {.end = UINT64_MAX, .plain = attribute};
    if (!is_composite(attribute))
        return component;
    struct cursor entry = attribute;
    cursor_take(&entry, COMPOSITE_HEAD_SIZE + position * ENTRY_SIZE);
    component.id = cursor_uint(&entry, 4);
    component.flags = cursor_uint(&entry, 4);
    component.start = cursor_uint(&entry, 8);
    component.end = cursor_uint(&entry, 8);
    cursor_take(&attribute, cursor_uint(&entry, 4));
    component.plain = cursor_split(&attribute, cursor_uint(&entry, 4));
    return component;
}

bool lustre_attribute_may_grow(struct cursor attribute)
{
    for (size_t i = 0; is_composite(attribute) && i < count_components(attribute); i++)
        if (!(component_at(attribute, i).flags & IS_INSTANTIATED))
            return true;
    return false;
}

/* The patterns are numbered as in Lustre's library, which Darshan asks. */
static bool read_component(struct component component, struct bytes *record, struct bytes *targets)
{
    struct cursor *plain = &component.plain;
    uint64_t magic = cursor_uint(plain, 4), pattern = cursor_uint(plain, 4);
    cursor_take(plain, 16);
    uint64_t size = cursor_uint(plain, 4), count = cursor_uint(plain, 4) & 0xffff;
    uint64_t words[COMPONENT_WORDS] = {[COMPONENT_STRIPE_SIZE] = size,
                                       [COMPONENT_STRIPE_COUNT] =
                                           pattern & ON_METADATA_TARGET ? 0 : count,
                                       [COMPONENT_PATTERN] = pattern & ON_METADATA_TARGET ? 2
                                                             : pattern & IS_OVERSTRIPED   ? 4
                                                                                          : 0,
                                       [COMPONENT_FLAGS] = component.flags,
                                       [COMPONENT_START] = component.start,
                                       [COMPONENT_END] = component.end,
                                       [COMPONENT_MIRROR] = component.id >> 16 & 0x7fff};
    const uint8_t *pool = magic == MAGIC_WITH_POOL ? cursor_take(plain, POOL_SIZE) : NULL;
    if (pool)
        memcpy(&words[COMPONENT_POOL], pool, strnlen((const char *)pool, POOL_SIZE - 1));
    bytes_append(record, words, sizeof words);
    for (uint64_t i = 0; i < words[COMPONENT_STRIPE_COUNT] && !plain->failed; i++) {
        cursor_take(plain, TARGET_SIZE - 4);
        bytes_append_uint(targets, (uint64_t)(int32_t)cursor_uint(plain, 4), sizeof *words);
    }
    return (magic == MAGIC_PLAIN || magic == MAGIC_WITH_POOL) && !plain->failed;
}

bool lustre_attribute_read(struct cursor attribute, struct bytes *record)
{
    struct bytes targets = {0};
    uint64_t counts[LUSTRE_COMPONENTS] = {0};
    record->size = 0;
    bytes_append(record, counts, sizeof counts);
    bool ok = true;
    for (size_t i = 0; ok && i < count_components(attribute); i++) {
        struct component component = component_at(attribute, i);
        if (is_composite(attribute) && !(component.flags & IS_INSTANTIATED))
            continue;
        ok = read_component(component, record, &targets) && targets.size < attribute.left;
        counts[LUSTRE_COMPONENT_COUNT]++;
    }
    counts[LUSTRE_TARGET_COUNT] = targets.size / sizeof *counts;
    bytes_append(record, targets.data, targets.size);
    ok = ok && !record->failed && !targets.failed && counts[LUSTRE_COMPONENT_COUNT] > 0;
    if (ok)
        memcpy(record->data, counts, sizeof counts);
    bytes_free(&targets);
    return ok;
}
