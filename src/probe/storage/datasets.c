#include "probe/storage/datasets.h"

#include "base/os/rawio.h"
#include "probe/core/private_stack.h"
#include "probe/maps/sum_table.h"
#include "probe/storage/catalog.h"
#include "probe/storage/paths.h"

#include <fcntl.h>
#include <stdio.h>

enum {
    LEAD_FACTOR = 12, /* h5py takes up to so many times as long as HDF5 itself */
    LONGEST_LEAD_NS = 200000,
    PYTHONS_LEAD_NS = 60000, /* and up to so long for even the quickest call */
};

__attribute__((weak, visibility("default"))) int Py_IsInitialized(void);

static __thread uint64_t returned_at;
static const struct sum_layout layout_of_sums = {CHUNK_IO_ACCESSES, ACCESS_KEYS, ACCESS_WIDTH};
static struct sum_table sums;

struct format_call format_call_begin(struct real *real, enum io_api api, enum op_kind kind)
{
    return (struct format_call){op_begin(real, api, kind), .beneath = nesting.beneath};
}

void format_call_end(struct format_call *call, bool has_failed)
{
    const struct beneath *now = &nesting.beneath;
    struct beneath *caused = &call->beneath;
    op_end(&call->op, false);
    call->op.error = has_failed ? EIO : 0; /* each library has codes of its own */
    for (size_t way = 0; way < DIRECTIONS; way++) {
        caused->calls[way] = now->calls[way] - caused->calls[way];
        caused->bytes[way] = now->bytes[way] - caused->bytes[way];
    }
    caused->time = now->time - caused->time;
    caused->mpiio_calls = now->mpiio_calls - caused->mpiio_calls;
}

static void add_row(const struct io_dataset *dataset, uint64_t fields[ACCESS_WIDTH],
                    struct cursor tail)
{
    struct spool *spool = dataset->file->number ? probe_enter() : NULL;
    if (!spool)
        return;
    struct error ignored; /* readers then name the file as lost */
    fields[ACCESS_FILE] = dataset->file->number;
    fields[ACCESS_CONTAINER] = dataset->container ? dataset->container->number : 0;
    bool describes = fields[ACCESS_KIND] == ACCESS_TO_DESCRIBE;
    if (dataset->container && probe_epoch())
        catalog_announce(spool, dataset->container, &ignored);
    if (describes && probe_epoch())
        catalog_announce(spool, dataset->file, &ignored);
    sum_table_add(&sums, &layout_of_sums, spool, fields, tail,
                  describes ? TAIL_IS_LATEST : TAIL_IS_KEY);
    probe_leave();
}

void format_call_log(const struct format_call *call, const struct io_dataset *dataset,
                     const struct selection *selection)
{
    const struct op *op = &call->op;
    const struct beneath *beneath = &call->beneath;
    uint8_t shape[(1 + 2 * MAX_RANK) * VARINT_MAX_SIZE], *end = shape;
    uint64_t lead = op->start - returned_at;
    bool is_in_loop = lead <= min_u64(LEAD_FACTOR * (op->end - op->start), LONGEST_LEAD_NS) ||
                      (Py_IsInitialized && lead <= PYTHONS_LEAD_NS);
    io_log(dataset->file, op);
    if (is_transfer(op))
        end = put_varint(end, op->length);
    for (size_t i = 0; selection && is_transfer(op) && i < selection->rank; i++)
        end = put_varint(put_varint(end, selection->lengths[i]), selection->strides[i]);
    add_row(dataset,
            (uint64_t[ACCESS_WIDTH]){[ACCESS_API] = op->api,
                                     op->kind,
                                     op->error ? FORM_FAILED : call->form,
                                     1,
                                     is_transfer(op) ? op->length : 0,
                                     op->end - op->start,
                                     selection ? selection->chunks : 0,
                                     beneath->calls[OP_READ],
                                     beneath->calls[OP_WRITE],
                                     beneath->bytes[OP_READ],
                                     beneath->bytes[OP_WRITE],
                                     beneath->time,
                                     is_in_loop ? lead : 0},
            cursor_over(shape, (size_t)(end - shape)));
    returned_at = ticks_now();
}

/* Through MPI-IO, a name may start with the kind of its file system, as "ufs:" or "daos:". */
struct io_file *format_file_named(const char *path)
{
    size_t prefix = strcspn(path, ":/");
    bool has_prefix =
        path[prefix] == ':' && prefix > 1 && KERNEL(faccessat, AT_FDCWD, (word)path, F_OK);
    return *path && !strstr(path, "://")
               ? file_hold(file_at(AT_FDCWD, has_prefix ? path + prefix + 1 : path))
               : &excluded_file;
}

/* It is recorded if its file is, whatever the patterns would say of its own name. */
struct io_file *dataset_file_named(struct io_file *container, const char *name)
{
    char *whole = container->number ? scratch_take() : NULL;
    if (!whole)
        return container->number ? file_for_lack_of_memory() : &excluded_file;
    snprintf(whole, 2 * PATH_MAX, "%s:%s", container->name, name);
    struct io_file *file = file_hold(file_recorded_as(whole));
    scratch_give_back(whole);
    return file;
}

void dataset_release(const struct io_dataset *dataset)
{
    file_release(dataset->file);
    file_release(dataset->container);
}

void dataset_describe(const struct io_dataset *dataset, enum io_api api)
{
    uint8_t words[sizeof dataset->layout];
    add_row(dataset, (uint64_t[ACCESS_WIDTH]){[ACCESS_API] = api, ACCESS_TO_DESCRIBE},
            cursor_over(words, layout_encode(&dataset->layout, words)));
}

uint64_t dataset_offset(const struct dataset_layout *layout, const uint64_t element[])
{
    uint64_t position = 0;
    for (size_t i = 0; i < layout->rank; i++)
        position = position * layout->shape[i] + element[i];
    return position * layout->element_size;
}
