/* The calls of netCDF and PnetCDF. A transfer's size is that of its elements in the file. Each
 * observer leaves errno as the call did. */
#include "base/macros.h"
#include "probe/mpi/library.h"
#include "probe/netcdf/files.h"

#include <limits.h>
#include <stdio.h>

/* The places in a purpose's `details`. */
enum {
    KIND,
    VARIANT,
    FORM, /* of a transfer; or for an open, the position of the argument that gets the id */
};

enum {
    SOME_ARE_OUT_OF_RANGE = -60, /* NC_ERANGE, after which all the elements have been moved */
};

/* The library calls its own functions, as nc_create does nc__create. */
static bool is_within(const struct copy_call *call)
{
    const struct netcdf *library = call->to->purpose.library;
    return nesting.calls[library->file_api] || nesting.calls[library->variable_api];
}

static struct netcdf_file *file_of(const struct copy_call *call)
{
    return is_within(call)
               ? NULL
               : netcdf_file_with_id(call->to->purpose.library, (int)call->arguments[0]);
}

static struct format_call invoke_as(const struct copy_call *call, enum io_api api, long *result)
{
    const uint8_t *details = call->to->purpose.details;
    struct format_call timed = format_call_begin(&call->to->binding.real, api, details[KIND]);
    *result = copy_invoke(call);
    format_call_end(&timed, (int)*result != 0 && (int)*result != SOME_ARE_OUT_OF_RANGE);
    timed.op.variant = details[VARIANT];
    return timed;
}

static void log_on(const struct netcdf_file *file, struct format_call *timed)
{
    timed->op.handle = file->handle;
    format_call_log(timed, &file->dataset, NULL);
}

static long open_file(const struct copy_call *call)
{
    long result;
    const struct netcdf *library = call->to->purpose.library;
    if (is_within(call))
        return copy_invoke(call);
    struct format_call timed = invoke_as(call, library->file_api, &result);
    int saved_errno = errno;
    const int *id = (const int *)call->arguments[call->to->purpose.details[FORM]];
    const struct netcdf_file *file =
        timed.op.error || !id ? NULL
                              : netcdf_file_add(library, *id, (const char *)call->arguments[0]);
    timed.form = timed.beneath.mpiio_calls ? FORM_IS_PARALLEL : FORM_PLAIN;
    if (file)
        log_on(file, &timed);
    errno = saved_errno;
    return result;
}

static long use_file(const struct copy_call *call)
{
    long result;
    const struct netcdf_file *file = file_of(call);
    if (!file)
        return copy_invoke(call);
    struct format_call timed = invoke_as(call, file->library->file_api, &result);
    log_on(file, &timed);
    return result;
}

/* netCDF-4 puts off much of opening a file until each variable is first asked about, and bindings
 * ask about them all, in order. Later questions are answered from memory. */
static long ask_about_variable(const struct copy_call *call)
{
    struct netcdf_file *file = file_of(call);
    int id = (int)call->arguments[1];
    if (!file || file->has_variables || id < file->first_unasked || id == INT_MAX)
        return copy_invoke(call);
    file->first_unasked = id + 1;
    return use_file(call);
}

/* As in Darshan, a file's bytes are what PnetCDF itself has counted, with the header. */
static void log_bytes(const struct netcdf_file *file, struct real *real)
{
    libc_function *const ask[DIRECTIONS] = {file->library->inq_get_size,
                                            file->library->inq_put_size};
    for (size_t way = 0; way < DIRECTIONS; way++) {
        struct op op = op_instant(real, file->library->file_api, way);
        op.flags = OP_IS_INLINE;
        op.handle = file->handle;
        if (ask[way] && (int)ask[way](file->id, &op.length) == 0 && op.length)
            io_log(file->dataset.file, &op);
    }
}

static long close_file(const struct copy_call *call)
{
    long result;
    int saved_errno = errno;
    struct netcdf_file *file = file_of(call);
    if (!file)
        return copy_invoke(call);
    netcdf_file_settle(file);
    log_bytes(file, &call->to->binding.real);
    errno = saved_errno;
    struct format_call timed = invoke_as(call, file->library->file_api, &result);
    saved_errno = errno;
    log_on(file, &timed);
    netcdf_file_forget(file);
    errno = saved_errno;
    return result;
}

static long open_variable(const struct copy_call *call)
{
    long result;
    struct netcdf_file *file = file_of(call);
    if (!file || !file->has_variables)
        return copy_invoke(call);
    struct format_call timed = invoke_as(call, file->library->variable_api, &result);
    int saved_errno = errno;
    const int *id = (const int *)call->arguments[call->to->purpose.details[FORM]];
    const struct variable *variable = timed.op.error || !id ? NULL : netcdf_variable(file, *id);
    timed.op.handle = file->handle;
    if (variable)
        format_call_log(&timed, &variable->dataset, NULL);
    errno = saved_errno;
    return result;
}

/* With no counts, netCDF takes all from the start on. */
static uint64_t take_block(const struct variable *variable, const uint64_t *const arrays[3],
                           enum array_form form, struct selection *selection)
{
    const struct dataset_layout *layout = &variable->dataset.layout;
    const uint64_t *start = arrays[0], *counts = arrays[1];
    const uint64_t *strides = form == ARRAY_BLOCK ? NULL : arrays[2];
    selection->rank = layout->rank;
    for (size_t i = 0; i < layout->rank; i++) {
        uint64_t stride = strides ? max_u64(strides[i], 1) : 1;
        selection->lengths[i] =
            counts ? counts[i] : (layout->shape[i] - (start ? start[i] : 0) + stride - 1) / stride;
        selection->strides[i] = form == ARRAY_BLOCK ? 0 : stride;
    }
    return counts ? product_of(counts, (size_t)variable->rank)
                  : product_of(selection->lengths, layout->rank);
}

static uint64_t count_listed(const struct variable *variable, int count,
                             const uint64_t *const counts[])
{
    uint64_t points = 0;
    for (int i = 0; i < count; i++)
        points += counts && counts[i] ? product_of(counts[i], (size_t)variable->rank) : 1;
    return points;
}

/* `given` are the arguments after the variable's id. */
static void measure(const struct netcdf_file *file, struct variable *variable, const word given[],
                    struct format_call *timed, struct selection *selection)
{
    const struct dataset_layout *layout = &variable->dataset.layout;
    enum array_form form = timed->form % FORM_PUT;
    bool has_start = form >= ARRAY_ELEMENT && form <= ARRAY_MAPPED;
    if (form == ARRAY_WHOLE || (has_start && form != ARRAY_ELEMENT && !given[1]))
        netcdf_count_records(file, variable);
    uint64_t points = form == ARRAY_WHOLE     ? product_of(layout->shape, layout->rank)
                      : form == ARRAY_ELEMENT ? 1
                      : form == ARRAY_LIST ? count_listed(variable, (int)given[0], (void *)given[2])
                      : has_start
                          ? take_block(variable, (const uint64_t *const *)given, form, selection)
                          : 0;
    timed->op.length = points * layout->element_size;
    timed->op.offset =
        has_start && given[0] ? dataset_offset(layout, (const uint64_t *)given[0]) : 0;
    if (form == ARRAY_DATATYPE && mpi_identify() && mpi_handle(given[0]) != mpi.no_type)
        (void)MPI(Type_size_x, given[0], (word)&timed->op.length);
}

static long transfer(const struct copy_call *call)
{
    long result;
    struct netcdf_file *file = file_of(call);
    if (!file || !file->has_variables)
        return copy_invoke(call);
    struct format_call timed = invoke_as(call, file->library->variable_api, &result);
    int saved_errno = errno;
    struct variable *variable = netcdf_variable(file, (int)call->arguments[1]);
    struct selection selection;
    selection.rank = selection.chunks = 0;
    timed.form = call->to->purpose.details[FORM];
    timed.op.handle = file->handle;
    if (variable && !timed.op.error)
        measure(file, variable, call->arguments + 2, &timed, &selection);
    if (variable)
        format_call_log(&timed, &variable->dataset, &selection);
    errno = saved_errno;
    return result;
}

struct function {
    const char *name;
    long (*observe)(const struct copy_call *call);
    uint8_t skipped, details[3];
};

/* Darshan has a timer for waits apart from the one for metadata, so a wait is a flush here. */
static const struct function parallel_functions[] =
    {
        // clang-format off
    {"ncmpi_create",    open_file,     1, {OP_OPEN, PNETCDF_FILE_CREATES, 3}},
    {"ncmpi_open",      open_file,     1, {OP_OPEN, PNETCDF_FILE_OPENS, 3}},
    {"ncmpi_redef",     use_file,      0, {OP_OTHER, PNETCDF_FILE_REDEFS}},
    {"ncmpi_enddef",    use_file,      0, {OP_OTHER}},
    {"ncmpi__enddef",   use_file,      0, {OP_OTHER}},
    {"ncmpi_sync",      use_file,      0, {OP_OTHER, PNETCDF_FILE_SYNCS}},
    {"ncmpi_wait",      use_file,      0, {OP_FLUSH, PNETCDF_FILE_INDEP_WAITS}},
    {"ncmpi_wait_all",  use_file,      0, {OP_FLUSH, PNETCDF_FILE_COLL_WAITS}},
    {"ncmpi_close",     close_file,    0, {OP_CLOSE}},
    {"ncmpi_abort",     close_file,    0, {OP_CLOSE}},
    {"ncmpi_def_var",   open_variable, 0, {OP_OPEN, 0, 5}},
    {"ncmpi_inq_varid", open_variable, 0, {OP_OPEN, 0, 2}},
    {0},
}, serial_functions[] = {
    {"nc_create",       open_file,     0, {OP_OPEN, PNETCDF_FILE_CREATES, 2}},
    {"nc__create",      open_file,     0, {OP_OPEN, PNETCDF_FILE_CREATES, 4}},
    {"nc_create_par",   open_file,     0, {OP_OPEN, PNETCDF_FILE_CREATES, 4}},
    {"nc_open",         open_file,     0, {OP_OPEN, PNETCDF_FILE_OPENS, 2}},
    {"nc__open",        open_file,     0, {OP_OPEN, PNETCDF_FILE_OPENS, 3}},
    {"nc_open_par",     open_file,     0, {OP_OPEN, PNETCDF_FILE_OPENS, 4}},
    {"nc_redef",        use_file,      0, {OP_OTHER, PNETCDF_FILE_REDEFS}},
    {"nc_enddef",       use_file,      0, {OP_OTHER}},
    {"nc__enddef",      use_file,      0, {OP_OTHER}},
    {"nc_sync",         use_file,      0, {OP_FSYNC}},
    {"nc_inq_var",      ask_about_variable, 0, {OP_INQUIRE}},
    {"nc_close",        close_file,    0, {OP_CLOSE}},
    {"nc_abort",        close_file,    0, {OP_CLOSE}},
    {"nc_def_var",      open_variable, 0, {OP_OPEN, 0, 5}},
    {"nc_inq_varid",    open_variable, 0, {OP_OPEN, 0, 2}},
    {0},
};

/* A transfer's name is made of these, an array_form and a type: ncmpi_put_vara_double_all. */
static const struct family {
    const char *verb, *ending;
    uint8_t kind, variant, form;
} families[] = {
    {"get",  "",     OP_READ,  PNETCDF_VAR_INDEP_READS,  FORM_GET},
    {"put",  "",     OP_WRITE, PNETCDF_VAR_INDEP_WRITES, FORM_PUT},
    {"get",  "_all", OP_READ,  PNETCDF_VAR_COLL_READS,   FORM_GET | FORM_IS_PARALLEL},
    {"put",  "_all", OP_WRITE, PNETCDF_VAR_COLL_WRITES,  FORM_PUT | FORM_IS_PARALLEL},
    {"iget", "",     OP_READ,  PNETCDF_VAR_NB_READS,     FORM_IGET},
    {"iput", "",     OP_WRITE, PNETCDF_VAR_NB_WRITES,    FORM_IPUT},
    {"bput", "",     OP_WRITE, PNETCDF_VAR_NB_WRITES,    FORM_BPUT},
};
// clang-format on

static void bind_family(const struct elf_object *object, struct netcdf *library,
                        const struct family *family)
{
    static const char forms[ARRAY_FORMS][2] = {"", "1", "a", "s", "m", "n", "d"};
    static const char types[][12] = {"",       "_text",   "_schar",    "_uchar",    "_ubyte",
                                     "_short", "_ushort", "_int",      "_uint",     "_long",
                                     "_float", "_double", "_longlong", "_ulonglong"};
    for (size_t form = 0; form < ARRAY_FORMS; form++) {
        for (size_t type = 0; type < COUNT_OF(types); type++) {
            char name[64];
            snprintf(name, sizeof name, "%s_%s_var%.1s%.11s%s",
                     library->is_parallel ? "ncmpi" : "nc", family->verb, forms[form], types[type],
                     family->ending);
            copy_bind(object, name,
                      (struct purpose){transfer,
                                       library,
                                       0,
                                       {family->kind, library->is_parallel ? family->variant : 0,
                                        family->form + form}});
        }
    }
}

static void bind_library(const struct elf_object *object, bool is_parallel)
{
    struct netcdf *library = netcdf_new(object, is_parallel);
    for (const struct function *row = is_parallel ? parallel_functions : serial_functions;
         library && row->name; row++)
        copy_bind(
            object, row->name,
            (struct purpose){row->observe,
                             library,
                             row->skipped,
                             {row->details[KIND], row->details[VARIANT], row->details[FORM]}});
    for (size_t i = 0; library && i < COUNT_OF(families); i++)
        bind_family(object, library, &families[i]);
}

static void bind_netcdf(const struct elf_object *object)
{
    bind_library(object, false);
}

static void bind_pnetcdf(const struct elf_object *object)
{
    bind_library(object, true);
}

LIBRARY_KIND(netcdf_kind, "nc_open", bind_netcdf);
LIBRARY_KIND(pnetcdf_kind, "ncmpi_open", bind_pnetcdf);
