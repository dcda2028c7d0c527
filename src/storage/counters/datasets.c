#include "storage/counters/datasets.h"

#include "base/app/alloc.h"
#include "base/macros.h"
#include "base/range.h"
#include "base/text/text.h"
#include "store/format/hash.h"

#include <inttypes.h>

enum {
    SHOWN_DIMENSIONS = 5,
    SHAPE_COUNTERS = 1 + 2 * SHOWN_DIMENSIONS,
};

static void take_words(struct cursor *words, uint64_t into[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        into[i] = cursor_uint(words, sizeof *into);
}

bool layout_decode(struct cursor words, struct dataset_layout *layout)
{
    uint64_t head[LAYOUT_HEAD_WORDS];
    take_words(&words, head, LAYOUT_HEAD_WORDS);
    *layout = (struct dataset_layout){0};
    memcpy(layout, head, sizeof head);
    bool is_sound = layout->rank <= MAX_RANK && layout->filter_count <= MAX_FILTERS;
    if (is_sound) {
        take_words(&words, layout->shape, layout->rank);
        take_words(&words, layout->chunks, layout->rank);
        take_words(&words, layout->filters, layout->filter_count);
    }
    if (!is_sound || words.failed)
        *layout = (struct dataset_layout){0};
    return is_sound && !words.failed;
}

size_t access_shape(const struct access *access, uint64_t lengths[MAX_RANK],
                    uint64_t strides[MAX_RANK])
{
    struct cursor numbers = access->shape;
    size_t rank = 0;
    for (cursor_varint(&numbers); numbers.left && rank < MAX_RANK; rank++) {
        lengths[rank] = cursor_varint(&numbers);
        strides[rank] = cursor_varint(&numbers);
    }
    return rank;
}

void accesses_add_up(const struct job_file *file, const struct module *module, uint32_t kinds,
                     uint64_t sums[ACCESS_WIDTH])
{
    for (size_t i = 0; file->dataset && i < file->dataset->access_count; i++) {
        const struct access *access = &file->dataset->accesses[i];
        for (size_t k = ACCESS_CALLS;
             access->module == module && kinds >> access->kind & 1 && k < ACCESS_WIDTH; k++)
            sums[k] += access->sums[k];
    }
}

double own_share_of(const struct job_file *file, const struct module *module, unsigned kind)
{
    uint64_t sums[ACCESS_WIDTH] = {0};
    accesses_add_up(file, module, 1U << kind, sums);
    return sums[ACCESS_TIME] ? 1 - (double)min_u64(sums[ACCESS_TIME_BENEATH], sums[ACCESS_TIME]) /
                                       (double)sums[ACCESS_TIME]
                             : 1;
}

/* What a record's accesses come to. */
struct review {
    uint64_t calls[FORM_IS_PARALLEL];
    bool is_parallel;
    struct common_shape {
        const struct access *example;
        uint64_t size, count;
    } top[COMMON_VALUES];
};

static size_t first_of_rank(const struct dataset *dataset, int64_t rank)
{
    size_t low = 0, high = dataset->access_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (dataset->accesses[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void rank_shape(struct common_shape top[COMMON_VALUES], struct common_shape held)
{
    for (struct common_shape *place = top; place < top + COMMON_VALUES; place++) {
        if (held.count > place->count || (held.count == place->count && held.size > place->size)) {
            struct common_shape lower = *place;
            *place = held;
            held = lower;
        }
    }
}

static void count_shape(struct idmap *shapes, struct pool *pool, const struct access *access)
{
    uint64_t key = checksum_of(access->shape.at, access->shape.left);
    struct common_shape *shape = idmap_get(shapes, key);
    if (!shape)
        require_memory(idmap_put(shapes, key, shape = pool_take(pool, sizeof *shape)));
    *shape = (struct common_shape){
        access, cursor_varint(&(struct cursor){access->shape.at, .left = access->shape.left}),
        shape->count + access->sums[ACCESS_CALLS]};
}

static void review_accesses(const struct record *record, struct review *review)
{
    const struct dataset *dataset = record->file->dataset;
    struct idmap shapes = {0};
    struct pool pool = {0};
    for (size_t i = first_of_rank(dataset, record->rank); i < dataset->access_count; i++) {
        const struct access *access = &dataset->accesses[i];
        if (record->rank != SHARED_RANK && access->rank != record->rank)
            break;
        /* Of a file's failures, Darshan counts only those of waits. */
        if (access->module != record->module ||
            (access->form == FORM_FAILED && access->kind != OP_FLUSH))
            continue;
        review->calls[access->form % FORM_IS_PARALLEL] += access->sums[ACCESS_CALLS];
        review->is_parallel |= access->form >= FORM_IS_PARALLEL;
        if (access->kind < DIRECTIONS && access->sums[ACCESS_BYTES])
            count_shape(&shapes, &pool, access);
    }
    size_t position = 0;
    for (const struct common_shape *shape; (shape = idmap_next(&shapes, &position));)
        rank_shape(review->top, *shape);
    idmap_free(&shapes);
    pool_free(&pool);
}

/* Darshan has the last five dimensions: PnetCDF's from D1 up, and HDF5's from D5 down. */
static uint64_t shape_counter(const struct module *module, const struct common_shape *shape,
                              size_t position)
{
    uint64_t numbers[2][MAX_RANK];
    if (!shape->count || position == 0)
        return shape->size;
    size_t rank = access_shape(shape->example, numbers[0], numbers[1]);
    size_t shown = (position - 1) % SHOWN_DIMENSIONS;
    size_t dimension = range_size((struct range){SHOWN_DIMENSIONS, rank}) +
                       (module->id == MODULE_H5D ? SHOWN_DIMENSIONS - 1 - shown : shown);
    return dimension < rank ? numbers[(position - 1) / SHOWN_DIMENSIONS][dimension] : 0;
}

static uint64_t fact_counter(const struct record *record, const struct dataset_layout *layout,
                             const struct review *review, unsigned fact)
{
    const struct job_file *container = record->file->dataset->container;
    bool is_record = layout->is_record && layout->rank;
    switch (fact) {
    // clang-format off
    case DATASET_RANK:          return layout->rank;
    case DATASET_POINTS:        return product_of(layout->shape + is_record, layout->rank - is_record);
    case DATASET_ELEMENT_SIZE:  return layout->element_size;
    case DATASET_IS_RECORD:     return is_record;
    case DATASET_IS_PARALLEL:   return review->is_parallel;
    case DATASET_IS_DEPRECATED: return review->calls[FORM_DEPRECATED] > 0;
    case DATASET_CONTAINER:     return container ? container->id : 0;
    // clang-format on
    default:
        break;
    }
    if (fact < DATASET_SHAPES)
        return fact - DATASET_CHUNK < layout->rank
                   ? layout->chunks[layout->rank - 1 - (fact - DATASET_CHUNK)]
                   : 0;
    size_t place = (fact - DATASET_SHAPES) / SHAPE_COUNTERS;
    return place < COMMON_VALUES ? shape_counter(record->module, &review->top[place],
                                                 (fact - DATASET_SHAPES) % SHAPE_COUNTERS)
                                 : 0;
}

void dataset_fill_counters(const struct record *record, union counter_value values[])
{
    struct review review = {0};
    struct dataset_layout layout;
    layout_decode(record->file->dataset->layout, &layout);
    review_accesses(record, &review);
    for (size_t i = 0; i < record->module->count; i++) {
        const struct counter *counter = &record->module->counters[i];
        if (counter->rule == RULE_FORM)
            values[i].id = review.calls[counter->field % FORM_IS_PARALLEL];
        else if (counter->rule == RULE_DATASET ||
                 (counter->rule == RULE_ID && counter->field == TALLY_NOTHING))
            values[i].id =
                fact_counter(record, &layout, &review,
                             counter->rule == RULE_ID ? DATASET_CONTAINER : counter->field);
        else if (counter->rule == RULE_COMMON_SIZE_COUNT)
            values[i].id = review.top[counter->field].count;
    }
}

/* A log has only the joined name, in which HDF5's part starts with a slash. */
struct dataset_name dataset_name_of(const struct job_file *file)
{
    const char *name = file->name ?: "";
    const struct job_file *container = file->dataset ? file->dataset->container : NULL;
    size_t length = container && container->name ? strlen(container->name) : 0;
    if (length && (strncmp(name, container->name, length) != 0 || name[length] != ':'))
        return (struct dataset_name){container->name, basename(name), (int)length}; /* aliases */
    const char *colon = length ? name + length : strstr(name, ":/") ?: strrchr(name, ':');
    return colon ? (struct dataset_name){name, colon + 1, (int)(colon - name)}
                 : (struct dataset_name){"", name, 0};
}

void shape_format(struct bytes *text, const uint64_t lengths[], size_t rank)
{
    bytes_format(text, "%s", rank ? "" : "scalar");
    for (size_t i = 0; i < rank; i++)
        bytes_format(text, "%s%" PRIu64, i ? "x" : "", lengths[i]);
    require_memory(!text->failed);
}

/* The numbers are those of The HDF Group's register. */
void filters_format(struct bytes *text, const struct dataset_layout *layout)
{
    static const struct {
        uint64_t number;
        const char *name;
    } known[] = {{1, "deflate"},   {2, "shuffle"},     {3, "fletcher32"},     {4, "szip"},
                 {5, "nbit"},      {6, "scaleoffset"}, {307, "bzip2"},        {32000, "lzf"},
                 {32001, "blosc"}, {32004, "lz4"},     {32008, "bitshuffle"}, {32013, "zfp"},
                 {32015, "zstd"},  {32017, "sz"},      {32026, "blosc2"}};
    bytes_format(text, "%s", "");
    for (size_t i = 0; i < layout->filter_count; i++) {
        size_t k = 0;
        while (k < COUNT_OF(known) && known[k].number != layout->filters[i])
            k++;
        bytes_format(text, "%s%s", i ? " " : "",
                     k < COUNT_OF(known) ? known[k].name : id_text(layout->filters[i]).text);
    }
    require_memory(!text->failed);
}
