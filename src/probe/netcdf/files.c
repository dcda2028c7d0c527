#include "probe/netcdf/files.h"

#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/maps/handles.h"
#include "probe/storage/apis.h"
#include "storage/record/counter_table.h"

#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const struct counter file_counters[] = {
    VARIANT("NETCDF_FILE_CREATES", OP_OPEN), VARIANT("NETCDF_FILE_OPENS", OP_OPEN),
    VARIANT("NETCDF_FILE_REDEFS", OP_OTHER), CALLS("NETCDF_FILE_SYNCS", OP_FSYNC),
    START("NETCDF_FILE", OPEN), START("NETCDF_FILE", CLOSE),
    END("NETCDF_FILE", OPEN), END("NETCDF_FILE", CLOSE),
    {"NETCDF_FILE_F_META_TIME", RULE_TIME, TALLY_META_TIME},
    {"NETCDF_FILE_F_SYNC_TIME", RULE_TIME, TALLY_TIME + OP_WRITE},
};

static const struct counter variable_counters[] = {
    CALLS("NETCDF_VAR_OPENS", OP_OPEN), CALLS("NETCDF_VAR_READS", OP_READ),
    CALLS("NETCDF_VAR_WRITES", OP_WRITE), BYTES("NETCDF_VAR"), SWITCHES("NETCDF_VAR"),
    SIZES("NETCDF_VAR_SIZE_READ", OP_READ), SIZES("NETCDF_VAR_SIZE_WRITE", OP_WRITE),
    {"NETCDF_VAR_NDIMS", RULE_DATASET, DATASET_RANK},
    {"NETCDF_VAR_DATATYPE_SIZE", RULE_DATASET, DATASET_ELEMENT_SIZE},
    {"NETCDF_VAR_IS_RECORD_VAR", RULE_DATASET, DATASET_IS_RECORD},
    SIZES_OF_MAX_TIMES("NETCDF_VAR"), TIMES("NETCDF_VAR"),
};
// clang-format on

DEFINE_FORMAT(netcdf_files, "NETCDF_FILE", LAYER_OUTER_FORMAT, file_counters);
DEFINE_FORMAT(netcdf_variables, "NETCDF_VAR", LAYER_OUTER_FORMAT, variable_counters);
DEFINE_DARSHAN_FORMAT(pnetcdf_files, "PNETCDF_FILE", LAYER_FORMAT);
DEFINE_DARSHAN_FORMAT(pnetcdf_variables, "PNETCDF_VAR", LAYER_FORMAT);

enum {
    LONGEST_NAME = 256,
    FORMAT_IS_CLASSIC = 1,
    OF_FILE = -1, /* as a variable's id */
};

static struct handle_map known;

static libc_function *find(const struct elf_object *object, bool is_parallel, const char *ending)
{
    char name[64];
    snprintf(name, sizeof name, "%s_inq_%s", is_parallel ? "ncmpi" : "nc", ending);
    return copy_function(object, name);
}

struct netcdf *netcdf_new(const struct elf_object *object, bool is_parallel)
{
    static uint64_t count;
    struct netcdf *library = arena_take(sizeof *library);
    if (!library)
        return NULL;
    *library = (struct netcdf){is_parallel,
                               ++count,
                               format_number(is_parallel ? &pnetcdf_files : &netcdf_files),
                               format_number(is_parallel ? &pnetcdf_variables : &netcdf_variables),
                               find(object, is_parallel, "var"),
                               find(object, is_parallel, "varndims"),
                               find(object, is_parallel, "dimlen"),
                               find(object, is_parallel, "unlimdim"),
                               find(object, is_parallel, "format_extended"),
                               find(object, is_parallel, "put_size"),
                               find(object, is_parallel, "get_size")};
    return library->inq_var && library->inq_varndims && library->inq_dimlen && library->inq_unlimdim
               ? library
               : NULL;
}

static uint64_t key_of(const struct netcdf *library, int file, int variable)
{
    return library->number << 58 ^ (uint64_t)(uint32_t)file << 26 ^ ((uint32_t)variable + 1U);
}

struct netcdf_file *netcdf_file_with_id(const struct netcdf *library, int id)
{
    return handle_get(&known, key_of(library, id, OF_FILE));
}

struct netcdf_file *netcdf_file_add(const struct netcdf *library, int id, const char *path)
{
    static atomic_uint latest_handle;
    int format = 0;
    netcdf_file_forget(netcdf_file_with_id(library, id));
    struct io_file *named = format_file_named(path);
    struct netcdf_file *file = named->number ? calloc(1, sizeof *file) : NULL;
    if (!file) {
        if (named->number)
            probe_miss_call("out of memory");
        file_release(named);
        return NULL;
    }
    if (library->inq_format_extended)
        library->inq_format_extended(id, &format, &(int){0});
    *file =
        (struct netcdf_file){{.file = named},
                             library,
                             id,
                             ++latest_handle,
                             .has_variables = library->is_parallel || format == FORMAT_IS_CLASSIC};
    handle_put(&known, key_of(library, id, OF_FILE), file);
    return file;
}

static uint64_t size_of_type(int type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8}; /* NC_BYTE to NC_UINT64 */
    return (unsigned)type < sizeof sizes ? sizes[type] : 0;
}

static bool ask_about(const struct netcdf_file *file, struct variable *variable)
{
    const struct netcdf *library = file->library;
    struct dataset_layout *layout = &variable->dataset.layout;
    char name[LONGEST_NAME + 1];
    int type, unlimited = -1, *dimensions = calloc((size_t)variable->rank + 1, sizeof(int));
    bool is_known = dimensions && (int)library->inq_var(file->id, variable->id, name, &type, NULL,
                                                        dimensions, NULL) == 0;
    if (is_known) {
        library->inq_unlimdim(file->id, &unlimited);
        layout->element_size = size_of_type(type);
        layout->rank = min_u64((uint64_t)variable->rank, MAX_RANK);
        layout->is_record = layout->rank && dimensions[0] == unlimited;
        for (size_t i = 0; i < layout->rank; i++)
            library->inq_dimlen(file->id, dimensions[i], &layout->shape[i]);
        variable->dataset.container = file_hold(file->dataset.file);
        variable->dataset.file = dataset_file_named(file->dataset.file, name);
    }
    free(dimensions);
    return is_known;
}

struct variable *netcdf_variable(struct netcdf_file *file, int id)
{
    uint64_t key = key_of(file->library, file->id, id);
    struct variable *variable = id < 0 ? NULL : handle_get(&known, key);
    int rank;
    if (variable || id < 0 || (int)file->library->inq_varndims(file->id, id, &rank) != 0)
        return variable;
    variable = calloc(1, sizeof *variable);
    if (variable)
        *variable = (struct variable){.id = id, rank, file->variables};
    if (!variable || !ask_about(file, variable)) {
        probe_miss_call("out of memory");
        free(variable);
        return NULL;
    }
    handle_put(&known, key, file->variables = variable);
    dataset_describe(&variable->dataset, file->library->variable_api);
    return variable;
}

void netcdf_count_records(const struct netcdf_file *file, struct variable *variable)
{
    int unlimited;
    if (variable->dataset.layout.is_record &&
        (int)file->library->inq_unlimdim(file->id, &unlimited) == 0)
        file->library->inq_dimlen(file->id, unlimited, &variable->dataset.layout.shape[0]);
}

void netcdf_file_settle(const struct netcdf_file *file)
{
    for (struct variable *variable = file->variables; variable; variable = variable->next) {
        netcdf_count_records(file, variable);
        if (variable->dataset.layout.is_record)
            dataset_describe(&variable->dataset, file->library->variable_api);
    }
}

void netcdf_file_forget(struct netcdf_file *file)
{
    if (!file)
        return;
    for (struct variable *variable; (variable = file->variables); free(variable)) {
        file->variables = variable->next;
        handle_remove(&known, key_of(file->library, file->id, variable->id));
        dataset_release(&variable->dataset);
    }
    handle_remove(&known, key_of(file->library, file->id, OF_FILE));
    dataset_release(&file->dataset);
    free(file);
}
