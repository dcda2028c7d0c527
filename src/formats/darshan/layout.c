#include "formats/darshan/layout.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "storage/counters/apmpi.h"
#include "storage/counters/heat_map.h"
#include "storage/counters/lustre.h"

#include <stdlib.h>

enum {
    HEAD_WORDS = 2,
    MOST_WORDS = REGION_LONGEST_TAKE / WORD,
    MDHIM_SERVERS = 4,
    POSIX_RENAMED_FROM = 12,
};

enum span_form {
    NUMBERS,
    BYTES,   /* have no byte order */
    SKIPPED, /* no longer kept */
    ADDED,   /* to the value before */
};

/* So many words of the record, which are the module's values from `first` on. */
struct span_of_words {
    uint8_t first, count, form;
};

struct decoding {
    const struct log *log;
    struct region *region;
    const struct layout *layout;
    union counter_value *values;
    size_t count;
    bool is_dropped;
    /* Of the region's first record. */
    union counter_value first[2];
    bool has_first;
};

struct layout {
    uint8_t module, version;
    struct span_of_words spans[6];
    /* Optional: reads the rest, or mends the values. False if the record is malformed. */
    bool (*finish)(struct decoding *decoding);
};

/* Appends to the values. */
static bool take_words(struct decoding *decoding, uint64_t count, enum span_form form)
{
    const uint8_t *bytes =
        count < MOST_WORDS - decoding->count ? region_take(decoding->region, count * WORD) : NULL;
    union counter_value *values = decoding->values + decoding->count;
    if (!bytes)
        return false;
    memcpy(values, bytes, count * WORD);
    for (size_t i = 0; form != BYTES && decoding->log->is_big_endian && i < count; i++)
        values[i].id = log_word(decoding->log, bytes + i * WORD);
    decoding->count += count;
    return true;
}

static bool finish_old_posix(struct decoding *decoding)
{
    decoding->values[POSIX_RENAMED_FROM].id = 0;
    return true;
}

/* Version 1 mixed streams in. Darshan drops such records, as their counters mean something else. */
static bool finish_first_posix(struct decoding *decoding)
{
    decoding->is_dropped = decoding->values[decoding->count].integer > 0;
    return finish_old_posix(decoding);
}

static bool finish_first_h5d(struct decoding *decoding)
{
    decoding->values[decoding->count - 1].id = 0;
    return true;
}

static bool finish_mdhim(struct decoding *decoding)
{
    return take_words(decoding, decoding->values[MDHIM_SERVERS].id, NUMBERS);
}

static bool finish_first_lustre(struct decoding *decoding)
{
    union counter_value *values = decoding->values;
    if (!take_words(decoding, 5, NUMBERS))
        return false;
    int64_t size = values[3].integer, count = values[4].integer;
    const union counter_value layout[LUSTRE_COMPONENTS + COMPONENT_WORDS] = {
        {1}, {count}, {size}, {count}, {-1}, {-1}, {0}, {-1}, {-1}};
    memcpy(values, layout, sizeof layout);
    decoding->count = COUNT_OF(layout);
    return take_words(decoding, (uint64_t)count, NUMBERS);
}

/* A record has room for more components and targets than it may use. */
static bool finish_lustre(struct decoding *decoding)
{
    union counter_value *values = decoding->values;
    if (!take_words(decoding, LUSTRE_COMPONENTS, NUMBERS))
        return false;
    uint64_t components = values[LUSTRE_COMPONENT_COUNT].id, used = 0, used_targets = 0;
    uint64_t targets = components ? values[LUSTRE_TARGET_COUNT].id : 0;
    for (uint64_t i = 0; i < components; i++) {
        const union counter_value *component = values + decoding->count;
        if (!take_words(decoding, COMPONENT_POOL, NUMBERS) ||
            !take_words(decoding, COMPONENT_WORDS - COMPONENT_POOL, BYTES))
            return false;
        if (used < i || component[COMPONENT_STRIPE_SIZE].integer == -1)
            continue;
        if (component[COMPONENT_STRIPE_COUNT].id > targets - used_targets)
            return false;
        used++;
        used_targets += component[COMPONENT_STRIPE_COUNT].id;
    }
    decoding->count = LUSTRE_COMPONENTS + used * COMPONENT_WORDS;
    if (!take_words(decoding, targets, NUMBERS))
        return false;
    decoding->count -= targets - used_targets;
    values[LUSTRE_COMPONENT_COUNT].id = used;
    values[LUSTRE_TARGET_COUNT].id = used_targets;
    return true;
}

/* Ranks ended at slightly different times, so a map may be one bin off the first. */
static bool finish_heat_map(struct decoding *decoding)
{
    union counter_value *values = decoding->values, *written = values + HEAT_MAP_BINS;
    if (!take_words(decoding, HEAT_MAP_BINS, NUMBERS))
        return false;
    uint64_t count = values[HEAT_MAP_BIN_COUNT].id;
    if (count >= MOST_WORDS / 4 || !take_words(decoding, DIRECTIONS * count, NUMBERS))
        return false;
    values[2].id = values[3].id = 0; /* stale pointers */
    if (!decoding->has_first)
        memcpy(decoding->first, values, sizeof decoding->first);
    uint64_t wanted = decoding->first[HEAT_MAP_BIN_COUNT].id;
    if (values[HEAT_MAP_WIDTH].real != decoding->first[HEAT_MAP_WIDTH].real ||
        (count != wanted + 1 && count + 1 != wanted))
        return true;
    memmove(written + wanted, written + count, min_u64(count, wanted) * WORD);
    if (wanted > count)
        written[count].id = written[wanted + count].id = 0;
    values[HEAT_MAP_BIN_COUNT].id = wanted;
    decoding->count = HEAT_MAP_BINS + DIRECTIONS * wanted;
    return true;
}

static bool finish_apmpi(struct decoding *decoding)
{
    static const uint64_t header_magic = 0x41504d5049; /* "APMPI" */
    const uint8_t *start = region_peek(decoding->region, APMPI_HEADER_WORDS * WORD);
    if (start && log_word(decoding->log, start) == header_magic) {
        decoding->first[0].id = log_half_word(decoding->log, start + APMPI_HAS_SYNC_TIMES * WORD);
        take_words(decoding, APMPI_HEADER_WORDS, NUMBERS);
        decoding->values[APMPI_HAS_SYNC_TIMES] = decoding->first[0];
        return true;
    }
    bool is_whole = take_words(decoding, APMPI_HOST, NUMBERS) &&
                    take_words(decoding, APMPI_HOST_SIZE / WORD, BYTES);
    decoding->values[decoding->count++] = decoding->first[0];
    return is_whole;
}

// clang-format off
#define SPAN(first, count) {first, count, NUMBERS}
#define SKIP(count) {0, count, SKIPPED}

/* The newest version of a module comes first. */
static const struct layout layouts[] = {
    {MODULE_POSIX,        4, {SPAN(0, 86)}, NULL},
    {MODULE_POSIX,        3, {SPAN(0, 1), SPAN(3, 7), SPAN(13, 73)}, finish_old_posix},
    {MODULE_POSIX,        2, {SPAN(0, 1), SPAN(3, 7), SPAN(13, 59), SPAN(74, 12)}, finish_old_posix},
    {MODULE_POSIX,        1, {SPAN(0, 1), SPAN(3, 5), SPAN(86, 4), SPAN(8, 2), SPAN(13, 59), SPAN(74, 12)}, finish_first_posix},
    {MODULE_MPIIO,        3, {SPAN(0, 68)}, NULL},
    {MODULE_MPIIO,        2, {SPAN(0, 54), SPAN(56, 12)}, NULL},
    {MODULE_MPIIO,        1, {SPAN(0, 54), SPAN(56, 12)}, NULL},
    {MODULE_H5F,          3, {SPAN(0, 8)}, NULL},
    {MODULE_H5F,          2, {SPAN(0, 1), SPAN(3, 4)}, NULL},
    {MODULE_H5F,          1, {SPAN(0, 1), SPAN(3, 1), SPAN(6, 1)}, NULL},
    {MODULE_H5D,          2, {SPAN(111, 1), SPAN(0, 111)}, NULL},
    {MODULE_H5D,          1, {SPAN(0, 111)}, finish_first_h5d},
    {MODULE_PNETCDF_FILE, 3, {SPAN(0, 17)}, NULL},
    {MODULE_PNETCDF_FILE, 2, {SPAN(1, 1), {1, 1, ADDED}, SPAN(9, 2), SPAN(12, 2)}, NULL},
    {MODULE_PNETCDF_FILE, 1, {SPAN(1, 1), {1, 1, ADDED}, SPAN(9, 1), SPAN(13, 1)}, NULL},
    {MODULE_PNETCDF_VAR,  1, {SPAN(137, 1), SPAN(0, 137)}, NULL},
    {MODULE_BGQ,          2, {SPAN(0, 12)}, NULL},
    {MODULE_BGQ,          1, {SKIP(1), SPAN(0, 12)}, NULL},
    {MODULE_LUSTRE,       2, {{0}}, finish_lustre},
    {MODULE_LUSTRE,       1, {{0}}, finish_first_lustre},
    {MODULE_STDIO,        2, {SPAN(0, 29)}, NULL},
    {MODULE_STDIO,        1, {SPAN(0, 1), SPAN(2, 27)}, NULL},
    {MODULE_MDHIM,        1, {SPAN(0, 9)}, finish_mdhim},
    {MODULE_APMPI,        1, {{0}}, finish_apmpi},
    {MODULE_HEATMAP,      1, {{0}}, finish_heat_map},
    {MODULE_DFS,          1, {SPAN(0, 67), {67, CONTAINER_WORDS, BYTES}}, NULL},
    {MODULE_DAOS,         1, {SPAN(0, 79), {79, CONTAINER_WORDS, BYTES}, SPAN(83, OBJECT_ID_WORDS)}, NULL},
};
// clang-format on

static const struct layout *newest_layout(unsigned module)
{
    const struct layout *layout = layouts;
    while (layout + 1 < layouts + COUNT_OF(layouts) && layout->module != module)
        layout++;
    return layout;
}

unsigned layout_newest_version(unsigned module)
{
    return newest_layout(module)->version;
}

const struct layout *layout_for(unsigned module, unsigned version)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].module == module && layouts[i].version == version)
            return &layouts[i];
    return NULL;
}

static bool decode(struct decoding *decoding, const struct module *module)
{
    const struct layout *layout = decoding->layout;
    union counter_value *values = decoding->values;
    for (size_t i = 0; i < module->count; i++)
        values[i] = is_real(&module->counters[i]) ? (union counter_value){.real = -1}
                                                  : (union counter_value){.integer = -1};
    for (const struct span_of_words *span = layout->spans;
         span < layout->spans + COUNT_OF(layout->spans) && span->count; span++) {
        decoding->count = span->form >= SKIPPED ? MAX_COUNTERS : span->first;
        if (!take_words(decoding, span->count, span->form))
            return false;
        if (span->form == ADDED)
            values[span->first].id += values[MAX_COUNTERS].id;
    }
    decoding->count = module_fixed_words(module);
    return !layout->finish || layout->finish(decoding);
}

void layout_read_records(const struct layout *layout, struct region *region, struct io_job *job)
{
    const struct module *module = module_with_id(layout->module);
    struct decoding decoding = {region->log, region, layout,
                                .values = xrealloc(NULL, MOST_WORDS + 1, WORD)};
    size_t dropped = 0;
    while (region_next_run(region)) {
        uint64_t whole_left = region->left;
        for (const uint8_t *head; (head = region_take(region, HEAD_WORDS * WORD));
             whole_left = region->left) {
            uint64_t id = log_word(region->log, head);
            int64_t rank = (int64_t)log_word(region->log, head + WORD);
            if (!is_plausible_rank(rank) || !decode(&decoding, module))
                break;
            decoding.has_first = true;
            dropped += decoding.is_dropped;
            if (!decoding.is_dropped)
                io_job_add_record(job, module->id, io_job_file_with(job, id, NULL, 0), rank,
                                  decoding.values, decoding.count);
        }
        region_abandon(region, whole_left);
    }
    if (dropped)
        messages_add(
            &job->gaps,
            "%s: %s of streams, in POSIX records of version 1, are skipped as Darshan skips them",
            job->source, count_text(dropped, "file").text);
    free(decoding.values);
}

void layout_append_record(const struct record *record, struct bytes *out)
{
    const struct layout *layout = newest_layout(record->module->id);
    bytes_append_uint(out, record->file->id, WORD);
    bytes_append_uint(out, (uint64_t)record->rank, WORD);
    size_t written = 0, count = record->module->id == MODULE_APMPI
                                    ? min_u64(record->value_count, APMPI_RANK_WORDS)
                                    : record->value_count;
    for (const struct span_of_words *span = layout->spans; span->count; written += span++->count)
        bytes_append(out, record->values + span->first, span->count * WORD);
    bytes_append(out, record->values + written, (count - written) * WORD);
}
