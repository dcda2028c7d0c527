/* HDF5's calls on files and datasets. As in Darshan, a transfer's size is that of the elements
 * selected, in the file's type. Each observer leaves errno as the call did. */
#include "base/macros.h"
#include "probe/core/core.h"
#include "probe/hdf5/objects.h"

/* The places in a purpose's `details`. */
enum {
    DETAIL,  /* for a transfer, its op_kind; for an open, its origin_of_dataset or form */
    NAME_AT, /* these two are 1 + the position of an argument, or 0 */
    SETTINGS_AT,
};

enum {
    OPENS_OLD_WAY = 1 << 2,
    CREATES = 1 << 3,
    ORIGIN_MASK = 3,
};

static struct hdf5 *library_of(const struct copy_call *call)
{
    return call->to->purpose.library;
}

static word argument_at(const struct copy_call *call, size_t detail)
{
    uint8_t place = call->to->purpose.details[detail];
    return place ? call->arguments[place - 1] : 0;
}

/* `result` is an id if the call opens something, and otherwise an int. */
static struct format_call invoke_as(const struct copy_call *call, enum io_api api,
                                    enum op_kind kind, long *result)
{
    struct format_call timed = format_call_begin(&call->to->binding.real, api, kind);
    *result = copy_invoke(call);
    format_call_end(&timed, (kind == OP_OPEN ? *result : (int)*result) < 0);
    return timed;
}

static void log_on(const struct hdf5_object *object, struct format_call *timed,
                   const struct selection *selection)
{
    if (!object)
        return;
    timed->op.handle = object->handle;
    format_call_log(timed, &object->dataset, selection);
}

static long open_file(const struct copy_call *call)
{
    long id;
    const char *name = (const char *)argument_at(call, NAME_AT);
    struct format_call timed = invoke_as(call, hdf5_file_api(), OP_OPEN, &id);
    int saved_errno = errno;
    timed.form = timed.beneath.mpiio_calls ? FORM_IS_PARALLEL : FORM_PLAIN;
    if (id >= 0) {
        log_on(object_add_file(library_of(call), id, name), &timed, NULL);
    } else if (name) {
        struct io_dataset wanted = {.file = format_file_named(name)};
        format_call_log(&timed, &wanted, NULL);
        dataset_release(&wanted);
    }
    errno = saved_errno;
    return id;
}

/* Some of these functions open groups too, which are not recorded. */
static long open_dataset(const struct copy_call *call)
{
    long id;
    struct hdf5 *hdf5 = library_of(call);
    unsigned detail = call->to->purpose.details[DETAIL];
    struct format_call timed = invoke_as(call, hdf5_dataset_api(), OP_OPEN, &id);
    int saved_errno = errno;
    hdf5->changes += !!(detail & CREATES);
    timed.form = detail & OPENS_OLD_WAY ? FORM_DEPRECATED : FORM_PLAIN;
    if (id >= 0 && hdf5_is_dataset(hdf5, id))
        log_on(object_add_dataset(hdf5, id, (const char *)argument_at(call, NAME_AT),
                                  argument_at(call, SETTINGS_AT) ? DATASET_HAS_OWN_SETTINGS
                                                                 : detail & ORIGIN_MASK),
               &timed, NULL);
    errno = saved_errno;
    return id;
}

/* An id may have other references, and then stays open. */
static long close_object(const struct copy_call *call)
{
    long result;
    struct hdf5 *hdf5 = library_of(call);
    hid id = (hid)call->arguments[0];
    const struct hdf5_object *object = object_with_id(hdf5, id);
    if (!object)
        return copy_invoke(call);
    struct format_call timed = invoke_as(call, object->api, OP_CLOSE, &result);
    int saved_errno = errno;
    bool is_closed = !timed.op.error && !hdf5_is_valid(hdf5, id);
    if (is_closed || timed.op.error)
        log_on(object, &timed, NULL);
    if (is_closed)
        object_forget(hdf5, id);
    errno = saved_errno;
    return result;
}

/* After a call on it. One that came through a reference is taken in only now, since most are just
 * looked at, and finding their names is slow. */
static struct hdf5_object *dataset_used(struct hdf5 *hdf5, hid id, const struct format_call *timed)
{
    struct hdf5_object *known = object_with_id(hdf5, id);
    if (known)
        return known->dataset.container && known->dataset.file->number ? known : NULL;
    known = !timed->op.error && hdf5_is_dataset(hdf5, id)
                ? object_add_dataset(hdf5, id, NULL, DATASET_IS_OPENED)
                : NULL;
    return known && known->dataset.file->number ? known : NULL;
}

static void log_transfer(struct hdf5 *hdf5, const hid ids[3], hid transfer_list,
                         struct format_call *timed)
{
    struct selection selection;
    struct hdf5_object *object = dataset_used(hdf5, ids[0], timed);
    bool is_done = object && !timed->op.error;
    if (is_done) {
        hdf5_measure(hdf5, ids[0], ids[1], ids[2], &object->dataset.layout, timed, &selection);
        timed->form |= hdf5_is_collective(hdf5, transfer_list) ? FORM_IS_PARALLEL : 0;
    }
    log_on(object, timed, is_done ? &selection : NULL);
}

static long transfer(const struct copy_call *call)
{
    long result;
    const hid *a = (const hid *)call->arguments;
    struct format_call timed =
        invoke_as(call, hdf5_dataset_api(), call->to->purpose.details[DETAIL], &result);
    int saved_errno = errno;
    log_transfer(library_of(call), (const hid[]){a[0], a[2], a[3]}, a[4], &timed);
    errno = saved_errno;
    return result;
}

/* Nothing tells each dataset's part of the time and of the calls beneath, so they get equal ones.
 */
static struct format_call part_of(const struct format_call *whole, uint64_t part, uint64_t count)
{
    struct format_call share = *whole;
    uint64_t time = whole->op.end - whole->op.start;
    share.op.start = whole->op.start + time * part / count;
    share.op.end = whole->op.start + time * (part + 1) / count;
    share.beneath.time = (whole->beneath.time + part) / count;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        share.beneath.calls[way] = (whole->beneath.calls[way] + part) / count;
        share.beneath.bytes[way] = (whole->beneath.bytes[way] + part) / count;
    }
    return share;
}

static long transfer_several(const struct copy_call *call)
{
    long result;
    const word *a = call->arguments;
    struct format_call timed =
        invoke_as(call, hdf5_dataset_api(), call->to->purpose.details[DETAIL], &result);
    int saved_errno = errno;
    for (size_t i = 0; !timed.op.error && i < a[0]; i++) {
        struct format_call share = part_of(&timed, i, a[0]);
        log_transfer(library_of(call),
                     (const hid[]){((hid *)a[1])[i], ((hid *)a[3])[i], ((hid *)a[4])[i]}, (hid)a[5],
                     &share);
    }
    errno = saved_errno;
    return result;
}

/* A chunk as it is stored, past the filters. It counts with the size of its elements. */
static long transfer_chunk(const struct copy_call *call)
{
    long result;
    struct format_call timed =
        invoke_as(call, hdf5_dataset_api(), call->to->purpose.details[DETAIL], &result);
    int saved_errno = errno;
    const struct hdf5_object *object =
        dataset_used(library_of(call), (hid)call->arguments[0], &timed);
    if (object && !timed.op.error) {
        const struct dataset_layout *layout = &object->dataset.layout;
        timed.op.length = product_of(layout->chunks, layout->rank) * layout->element_size;
        timed.op.offset = dataset_offset(layout, (const uint64_t *)argument_at(call, NAME_AT));
    }
    log_on(object, &timed, &(struct selection){.chunks = 1});
    errno = saved_errno;
    return result;
}

static long resize(const struct copy_call *call)
{
    long result;
    struct hdf5 *hdf5 = library_of(call);
    struct format_call timed = invoke_as(call, hdf5_dataset_api(), OP_TRUNCATE, &result);
    int saved_errno = errno;
    struct hdf5_object *object = dataset_used(hdf5, (hid)call->arguments[0], &timed);
    hdf5->changes++;
    if (object && !timed.op.error) {
        struct dataset_layout *layout = &object->dataset.layout;
        hdf5_update_shape(hdf5, (hid)call->arguments[0], layout);
        timed.op.length = product_of(layout->shape, layout->rank) * layout->element_size;
        dataset_describe(&object->dataset, object->api);
    }
    log_on(object, &timed, NULL);
    errno = saved_errno;
    return result;
}

/* Darshan counts the time of a flush with that of metadata. */
static long flush_dataset(const struct copy_call *call)
{
    long result;
    struct format_call timed = invoke_as(call, hdf5_dataset_api(), OP_OTHER, &result);
    int saved_errno = errno;
    timed.op.variant = H5D_FLUSHES;
    log_on(dataset_used(library_of(call), (hid)call->arguments[0], &timed), &timed, NULL);
    errno = saved_errno;
    return result;
}

/* Any object stands for its file. */
static long flush_file(const struct copy_call *call)
{
    long result;
    struct format_call timed = invoke_as(call, hdf5_file_api(), OP_OTHER, &result);
    int saved_errno = errno;
    timed.op.variant = H5F_FLUSHES;
    if (!timed.op.error) {
        struct io_dataset file = {.file = file_around(library_of(call), (hid)call->arguments[0])};
        format_call_log(&timed, &file, NULL);
        dataset_release(&file);
    }
    errno = saved_errno;
    return result;
}

static long link_object(const struct copy_call *call)
{
    long result = copy_invoke(call);
    int saved_errno = errno;
    if ((int)result >= 0)
        object_name_anew(library_of(call), (hid)call->arguments[0]);
    errno = saved_errno;
    return result;
}

static long free_name(const struct copy_call *call)
{
    long result = copy_invoke(call);
    library_of(call)->changes++;
    return result;
}

/* A twin whose name ends in _async takes the caller's file, function and line first. */
static const struct function {
    const char *name, *twin;
    long (*observe)(const struct copy_call *call);
    uint8_t details[3];
} functions[] = {
    // clang-format off
    {"H5Fcreate",        "H5Fcreate_async",      open_file,        {0, 1}},
    {"H5Fopen",          "H5Fopen_async",        open_file,        {0, 1}},
    {"H5Freopen",        "H5Freopen_async",      open_file,        {0}},
    {"H5Fflush",         "H5Fflush_async",       flush_file,       {0}},
    {"H5Fclose",         "H5Fclose_async",       close_object,     {0}},
    {"H5Dcreate1",       NULL,                   open_dataset,     {CREATES | OPENS_OLD_WAY, 2}},
    {"H5Dcreate2",       "H5Dcreate_async",      open_dataset,     {CREATES, 2, 7}},
    {"H5Dcreate_anon",   NULL,                   open_dataset,     {DATASET_IS_ANONYMOUS}},
    {"H5Dopen1",         NULL,                   open_dataset,     {OPENS_OLD_WAY, 2}},
    {"H5Dopen2",         "H5Dopen_async",        open_dataset,     {0, 2, 3}},
    {"H5Oopen",          "H5Oopen_async",        open_dataset,     {0, 2}},
    {"H5Oopen_by_idx",   "H5Oopen_by_idx_async", open_dataset,     {0}},
    {"H5Oopen_by_addr",  NULL,                   open_dataset,     {0}},
    {"H5Oopen_by_token", NULL,                   open_dataset,     {0}},
    {"H5Dread",          "H5Dread_async",        transfer,         {OP_READ}},
    {"H5Dwrite",         "H5Dwrite_async",       transfer,         {OP_WRITE}},
    {"H5Dread_multi",    "H5Dread_multi_async",  transfer_several, {OP_READ}},
    {"H5Dwrite_multi",   "H5Dwrite_multi_async", transfer_several, {OP_WRITE}},
    {"H5Dread_chunk",    NULL,                   transfer_chunk,   {OP_READ, 3}},
    {"H5Dread_chunk1",   NULL,                   transfer_chunk,   {OP_READ, 3}},
    {"H5Dread_chunk2",   NULL,                   transfer_chunk,   {OP_READ, 3}},
    {"H5Dwrite_chunk",   NULL,                   transfer_chunk,   {OP_WRITE, 4}},
    {"H5Dset_extent",    "H5Dset_extent_async",  resize,           {0}},
    {"H5Dextend",        NULL,                   resize,           {0}},
    {"H5Dflush",         NULL,                   flush_dataset,    {0}},
    {"H5Dclose",         "H5Dclose_async",       close_object,     {0}},
    {"H5Oclose",         "H5Oclose_async",       close_object,     {0}},
    {"H5Idec_ref",       NULL,                   close_object,     {0}},
    {"H5Olink",          NULL,                   link_object,      {0}},
    {"H5Ldelete",        "H5Ldelete_async",      free_name,        {0}},
    {"H5Lmove",          NULL,                   free_name,        {0}},
    {"H5Gunlink",        NULL,                   free_name,        {0}},
    {"H5Gmove",          NULL,                   free_name,        {0}},
    {"H5Gmove2",         NULL,                   free_name,        {0}},
    // clang-format on
};

static void bind_hdf5(const struct elf_object *object)
{
    struct hdf5 *hdf5 = hdf5_new(object);
    if (!hdf5)
        probe_state_gap(
            "the calls of an HDF5 older than 1.10 are missing, though not those beneath");
    for (const struct function *row = functions; hdf5 && row < functions + COUNT_OF(functions);
         row++) {
        struct purpose purpose = {row->observe, hdf5,
                                  .details = {row->details[0], row->details[1], row->details[2]}};
        copy_bind(object, row->name, purpose);
        purpose.skipped = 3;
        if (row->twin)
            copy_bind(object, row->twin, purpose);
    }
}

LIBRARY_KIND(hdf5_kind, "H5Dread", bind_hdf5);
