#include "probe/hdf5/library.h"

#include "probe/core/arena.h"
#include "probe/core/core.h"

enum {
    ID_OF_DATASET = 5,
    LAYOUT_IS_CHUNKED = 2,
    TRANSFER_IS_COLLECTIVE = 1,
    LAST_SPECIAL_SPACE = 2, /* H5S_ALL, H5S_BLOCK and H5S_PLIST */
    FREE_NAMING_NS = 100 * NS_PER_MS,
    NAMING_FACTOR = 50,
    QUICK_NAMING_NS = 50000,
};

enum selection_type {
    SELECTS_NONE,
    SELECTS_POINTS,
    SELECTS_HYPERSLABS,
    SELECTS_ALL,
};

struct hdf5 *hdf5_new(const struct elf_object *object)
{
    static uint64_t count;
    struct hdf5 *hdf5 =
        copy_function(object, "H5Sis_regular_hyperslab") ? arena_take(sizeof *hdf5) : NULL;
    bool is_whole = hdf5;
#define FIND(name) is_whole = is_whole && (hdf5->name = copy_function(object, "H5" #name));
    HDF5_QUESTIONS(FIND)
#undef FIND
    if (!is_whole)
        return NULL;
    hdf5->Pget_dxpl_mpio = copy_function(object, "H5Pget_dxpl_mpio");
    hdf5->number = ++count;
    return hdf5;
}

/* A connector for other storage may refuse a question. HDF5 would print that, or call the program's
 * handler. One that was set through the API of 1.6 cannot be put back, and stays. */
struct handler {
    bool is_replaced;
    word function, data;
};

static struct handler silence(const struct hdf5 *hdf5)
{
    struct handler handler = {0};
    unsigned is_new = 0;
    handler.is_replaced = (int)hdf5->Eauto_is_v2(0, &is_new) >= 0 && is_new &&
                          (int)hdf5->Eget_auto2(0, &handler.function, &handler.data) >= 0 &&
                          handler.function && (int)hdf5->Eset_auto2(0, NULL, NULL) >= 0;
    return handler;
}

static void restore(const struct hdf5 *hdf5, struct handler handler)
{
    if (handler.is_replaced)
        hdf5->Eset_auto2(0, handler.function, handler.data);
    hdf5->Eclear2(0);
}

bool hdf5_is_valid(const struct hdf5 *hdf5, hid object)
{
    return (int)hdf5->Iis_valid(object) > 0;
}

bool hdf5_is_dataset(const struct hdf5 *hdf5, hid object)
{
    return (int)hdf5->Iget_type(object) == ID_OF_DATASET;
}

bool hdf5_is_collective(const struct hdf5 *hdf5, hid transfer_list)
{
    int mode = 0;
    return transfer_list && hdf5->Pget_dxpl_mpio &&
           (int)hdf5->Pget_dxpl_mpio(transfer_list, &mode) >= 0 && mode == TRANSFER_IS_COLLECTIVE;
}

static bool ask_for_name(const struct hdf5 *hdf5, libc_function *ask, hid object,
                         char name[PATH_MAX])
{
    struct handler handler = silence(hdf5);
    bool is_named = ask(object, name, (size_t)PATH_MAX) > 0;
    restore(hdf5, handler);
    name[is_named ? PATH_MAX - 1 : 0] = 0;
    return is_named;
}

void hdf5_file_name(const struct hdf5 *hdf5, hid object, char name[PATH_MAX])
{
    ask_for_name(hdf5, hdf5->Fget_name, object, name);
}

/* For an object that was reached through a reference, HDF5 searches the whole file. */
bool hdf5_object_name(struct hdf5 *hdf5, hid object, bool was_named, char name[PATH_MAX])
{
    uint64_t start = ticks_now();
    _Atomic uint64_t *spent = &hdf5->naming_time[was_named];
    if (*spent > FREE_NAMING_NS + (start - probe_birth()) / NAMING_FACTOR)
        return false;
    io_set_muted(true);
    bool is_named = ask_for_name(hdf5, hdf5->Iget_name, object, name);
    io_set_muted(false);
    *spent += range_size((struct range){start + QUICK_NAMING_NS, ticks_now()});
    return is_named;
}

void hdf5_update_shape(const struct hdf5 *hdf5, hid dataset, struct dataset_layout *layout)
{
    hid space = hdf5->Dget_space(dataset);
    if (space < 0)
        return;
    int rank = (int)hdf5->Sget_simple_extent_dims(space, layout->shape, NULL);
    layout->rank = rank > 0 ? (uint64_t)rank : 0;
    /* A scalar has no dimensions and one element; a null space has neither. */
    if (rank == 0 && hdf5->Sget_select_npoints(space) == 0)
        layout->shape[layout->rank++] = 0;
    hdf5->Sclose(space);
}

static void ask_about_chunks(const struct hdf5 *hdf5, hid dataset, hid list,
                             struct dataset_layout *layout)
{
    hdf5->Pget_chunk(list, MAX_RANK, layout->chunks);
    int filters = (int)hdf5->Pget_nfilters(list);
    for (int i = 0; i < filters && i < MAX_FILTERS; i++)
        layout->filters[layout->filter_count++] =
            (uint32_t)hdf5->Pget_filter2(list, i, NULL, NULL, NULL, (size_t)0, NULL, NULL);
    hid access = hdf5->Dget_access_plist(dataset);
    if (access < 0)
        return;
    hdf5->Pget_chunk_cache(access, NULL, &layout->cache_size, NULL);
    hdf5->Pclose(access);
}

static void ask_for_layout(const struct hdf5 *hdf5, hid dataset, struct dataset_layout *layout)
{
    struct handler handler = silence(hdf5);
    *layout = (struct dataset_layout){0};
    hid type = hdf5->Dget_type(dataset);
    if (type >= 0) {
        layout->element_size = (uint64_t)hdf5->Tget_size(type);
        hdf5->Tclose(type);
    }
    hdf5_update_shape(hdf5, dataset, layout);
    hid list = hdf5->Dget_create_plist(dataset);
    if (list >= 0 && (int)hdf5->Pget_layout(list) == LAYOUT_IS_CHUNKED)
        ask_about_chunks(hdf5, dataset, list, layout);
    if (list >= 0)
        hdf5->Pclose(list);
    restore(hdf5, handler);
}

bool hdf5_find_layout(struct hdf5 *hdf5, hid dataset, uint64_t id, struct dataset_layout *layout)
{
    struct remembered_layout *slot = &hdf5->remembered[id % REMEMBERED_LAYOUTS];
    uint64_t changes = hdf5->changes;
    bool is_known = false;
    if (id && spin_take(&hdf5->lock)) {
        is_known = slot->id == id && slot->changes == changes;
        if (is_known)
            *layout = slot->layout;
        spin_release(&hdf5->lock);
    }
    if (is_known)
        return false;
    ask_for_layout(hdf5, dataset, layout);
    if (id && spin_take(&hdf5->lock)) {
        *slot = (struct remembered_layout){id, changes, *layout};
        spin_release(&hdf5->lock);
    }
    return true;
}

struct hyperslab {
    uint64_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
};

/* Blocks that lie far apart pass over some. */
static uint64_t count_chunks(const struct dataset_layout *layout, const struct hyperslab *slab)
{
    uint64_t chunks = layout->chunks[0] > 0;
    for (size_t i = 0; chunks && i < layout->rank; i++) {
        uint64_t size = max_u64(layout->chunks[i], 1);
        uint64_t last =
            slab->start[i] + (slab->count[i] - 1) * slab->stride[i] + slab->block[i] - 1;
        chunks *= min_u64(last / size - slab->start[i] / size + 1,
                          slab->count[i] * ((slab->block[i] + 2 * size - 2) / size));
    }
    return chunks;
}

static void take_box(size_t rank, const uint64_t ends[], struct hyperslab *slab)
{
    for (size_t i = 0; i < rank; i++) {
        slab->block[i] = ends[i] - slab->start[i];
        slab->count[i] = slab->stride[i] = 1;
    }
}

static void take_bounds(const struct hdf5 *hdf5, hid space, size_t rank, struct hyperslab *slab)
{
    uint64_t ends[MAX_RANK] = {0};
    hdf5->Sget_select_bounds(space, slab->start, ends);
    for (size_t i = 0; i < rank; i++)
        ends[i]++;
    take_box(rank, ends, slab);
}

void hdf5_measure(const struct hdf5 *hdf5, hid dataset, hid memory_space, hid file_space,
                  struct dataset_layout *layout, struct format_call *call,
                  struct selection *selection)
{
    struct hyperslab slab;
    bool is_given = file_space > LAST_SPECIAL_SPACE;
    enum selection_type type = is_given ? (int)hdf5->Sget_select_type(file_space) : SELECTS_ALL;
    if (!is_given) /* another handle may have extended it */
        hdf5_update_shape(hdf5, dataset, layout);
    hid counted = is_given ? file_space : memory_space;
    uint64_t points = counted > LAST_SPECIAL_SPACE ? (uint64_t)hdf5->Sget_select_npoints(counted)
                                                   : product_of(layout->shape, layout->rank);
    call->form = type == SELECTS_POINTS                             ? FORM_POINTS
                 : type != SELECTS_HYPERSLABS                       ? FORM_PLAIN
                 : (int)hdf5->Sis_regular_hyperslab(file_space) > 0 ? FORM_REGULAR
                                                                    : FORM_IRREGULAR;
    memset(slab.start, 0, sizeof slab.start);
    selection->rank = selection->chunks = 0;
    if (call->form == FORM_REGULAR) {
        for (size_t i = 0; i < layout->rank; i++)
            slab.count[i] = slab.stride[i] = slab.block[i] = 1;
        hdf5->Sget_regular_hyperslab(file_space, slab.start, slab.stride, slab.count, slab.block);
        for (size_t i = 0; i < layout->rank; i++, selection->rank++) {
            selection->lengths[i] = slab.count[i] * slab.block[i];
            selection->strides[i] = slab.stride[i];
        }
    } else if (call->form != FORM_PLAIN && points > 0) {
        take_bounds(hdf5, file_space, layout->rank, &slab);
    } else {
        take_box(layout->rank, layout->shape, &slab);
    }
    selection->chunks = min_u64(points, count_chunks(layout, &slab));
    call->op.offset = dataset_offset(layout, slab.start);
    call->op.length = points * layout->element_size;
}
