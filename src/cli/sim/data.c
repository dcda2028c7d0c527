#include "cli/sim/data.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/range.h"
#include "base/text/text.h"
#include "cli/sim/count.h"
#include "formats/data/data_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    WINDOW = 16 << 10, /* elements */
    MADE_UP_MEMORY = 16 << 10,
};

static const struct {
    const char *option, *takers;
    unsigned kinds;
} assignments[ASSIGNMENTS] = {
    {"input", "inputs and arrays",
     1 << ARGUMENT_INPUT | 1 << ARGUMENT_ARRAY | 1 << ARGUMENT_SCRATCHPAD},
    {"output", "outputs and arrays",
     1 << ARGUMENT_OUTPUT | 1 << ARGUMENT_ARRAY | 1 << ARGUMENT_SCRATCHPAD},
    {"param", "parameters", 1 << ARGUMENT_SCALAR},
    {"size", "arrays", 1 << ARGUMENT_ARRAY | 1 << ARGUMENT_SCRATCHPAD},
};

static bool is_array(const struct argument *argument)
{
    return assignments[GIVE_SIZE].kinds >> argument->kind & 1;
}

/* A name may itself have "=" in it, and so may a path. */
bool data_assign(struct kernel_data *data, enum assignment what, const char *text,
                 struct error *error)
{
    const struct kernel *kernel = data->kernel;
    char names[512] = "";
    for (unsigned i = 0; i < kernel->argument_count; i++) {
        const char *name = kernel->arguments[i].name, **given = &data->sources[i].given[what];
        size_t length = strlen(name), used = strlen(names);
        if (!(assignments[what].kinds >> kernel->arguments[i].kind & 1))
            continue;
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
        if (strncmp(text, name, length) != 0 || text[length] != '=' || !text[length + 1])
            continue;
        if (*given)
            return fail(error, "--%s %s is given twice", assignments[what].option, name);
        *given = text + length + 1;
        return true;
    }
    return fail(error, "--%s takes NAME=%s for the kernel's %s (%s), not \"%s\"",
                assignments[what].option, what <= GIVE_OUTPUT ? "FILE" : "NUMBER",
                assignments[what].takers, *names ? names : "it has none", text);
}

bool data_claim_files(const struct kernel_data *data, struct error *error)
{
    const struct data_source *end = data->sources + data->kernel->argument_count;
    for (const struct data_source *source = data->sources; source < end; source++)
        if (source->given[GIVE_INPUT])
            overwrite_protect(source->given[GIVE_INPUT]);
    for (const struct data_source *source = data->sources; source < end; source++)
        if (source->given[GIVE_OUTPUT] &&
            !overwrite_claim(source->given[GIVE_OUTPUT], FILE_DATA, error))
            return false;
    return true;
}

static uint32_t make_up(struct kernel_data *data, const struct datatype *type)
{
    uint32_t number = make_up_number(&data->random);
    return type->is_float ? token_of((float)number) : number;
}

/* Nothing tells the size of a loop's memory, nor whether it should start as zeros. */
static bool may_start_empty(const struct kernel_data *data, unsigned index)
{
    return data->sources[index].given[GIVE_SIZE] ||
           (data->kernel->arguments[index].is_written &&
            !(data->notes.is_loop && is_array(&data->kernel->arguments[index])));
}

static bool load_source(struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    struct data_source *source = &data->sources[index];
    uint32_t *scalar = &data->invocation.bindings[index].scalar;
    const char *path = source->given[GIVE_INPUT], *value = source->given[GIVE_PARAM];
    bool is_scalar = argument->kind == ARGUMENT_SCALAR;
    source->is_made_up = !path && !value && !may_start_empty(data, index);
    if (source->is_made_up && !data->may_make_up)
        return fail(error, "it has no %s; add --%s %s=%s, or --random-inputs",
                    is_scalar ? "value" : "data", is_scalar ? "param" : "input", argument->name,
                    is_scalar ? "NUMBER" : "FILE");
    const char *result = source->given[GIVE_OUTPUT];
    if (argument->is_mixed && ((path && !data_is_raw(path)) || (result && !data_is_raw(result))))
        return fail(error, "it has both integers and floats, so its files must be .raw");
    if (is_scalar) {
        data->invocation.bindings[index].is_made_up = !value;
        *scalar = value ? 0 : make_up(data, argument->datatype);
        return !value || datatype_parse(argument->datatype, value, scalar, error);
    }
    source->is_made_up |= data->may_make_up && !path && is_array(argument) &&
                          (data->notes.is_loop || !argument->is_written);
    return (source->raw = file_temporary_stream(error)) &&
           (!path || (data_import(path, argument, source->raw, &source->count, error) &&
                      file_rewind_temporary(source->raw, error)));
}

static bool make_up_elements(struct kernel_data *data, unsigned index, uint64_t count,
                             struct error *error)
{
    const struct datatype *type = data->kernel->arguments[index].datatype;
    struct data_source *source = &data->sources[index];
    for (; source->count < count; source->count++)
        fwrite(&(uint32_t){make_up(data, type)}, type->size, 1, source->raw);
    return file_rewind_temporary(source->raw, error);
}

static bool fill_binding(struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    const struct data_source *source = &data->sources[index];
    struct binding *binding = &data->invocation.bindings[index];
    binding->length = argument->kind == ARGUMENT_INPUT ? 0 : binding->length;
    return !is_array(argument) ||
           fread(binding->data, argument->datatype->size, source->count, source->raw) ==
               source->count ||
           fail_errno(error, "cannot read a temporary file in TMPDIR");
}

static bool bind_memory(struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    struct data_source *source = &data->sources[index];
    struct binding *binding = &data->invocation.bindings[index];
    const char *size = source->given[GIVE_SIZE];
    uint64_t length = !is_array(argument)         ? WINDOW
                      : source->given[GIVE_INPUT] ? source->count
                      : data->notes.is_loop       ? MADE_UP_MEMORY
                                                  : data->invocation.count;
    if (size && (!parse_count(size, &length) || length < source->count || length > UINT32_MAX))
        return fail(error,
                    "--size takes a number of elements from %" PRIu64 " to %" PRIu32 ", not \"%s\"",
                    source->count, UINT32_MAX, size);
    binding->data = xcalloc(length + 1, argument->datatype->size);
    binding->length = length;
    return (!source->is_made_up || !source->raw ||
            make_up_elements(data, index, is_array(argument) ? length : data->invocation.count,
                             error)) &&
           fill_binding(data, index, error);
}

static void state_made_up(struct kernel_data *data)
{
    struct bytes names = {0};
    for (unsigned i = 0; i < data->kernel->argument_count; i++) {
        const struct argument *argument = &data->kernel->arguments[i];
        uint32_t scalar = data->invocation.bindings[i].scalar;
        if (!data->sources[i].is_made_up)
            continue;
        bytes_format(&names, "%s%s", names.size ? ", " : "", argument->name);
        if (argument->kind == ARGUMENT_SCALAR)
            bytes_format(&names, " = %g",
                         argument->datatype->is_float ? float_of(scalar) : (float)scalar);
        else if (is_array(argument))
            bytes_format(&names, "[%" PRIu64 "]", data->sources[i].count);
    }
    require_memory(!names.failed);
    if (names.size)
        messages_add(&data->notes.assumed, "random numbers from 1 to %d for %s", LARGEST_MADE_UP,
                     (char *)names.data);
    data->invocation.is_made_up |= names.size > 0;
    if (data->invocation.is_made_up &&
        kernel_count_role(data->kernel, ROLE_LOAD) + kernel_count_role(data->kernel, ROLE_STORE))
        messages_add(&data->notes.assumed,
                     "that addresses wrap around, and that only edges order loads and stores");
    bytes_free(&names);
}

static bool fail_at(const struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    return fail_in(error, "%s \"%s\"", is_array(argument) ? "array" : "node", argument->name);
}

bool data_load(struct kernel_data *data, const uint64_t *count, struct error *error)
{
    data->invocation.is_made_up = data->notes.assumed.count > 0;
    for (unsigned i = 0; i < data->kernel->argument_count; i++)
        if (!load_source(data, i, error))
            return fail_at(data, i, error);
    if (!find_count(data, count, error))
        return false;
    for (unsigned i = 0; i < data->kernel->argument_count; i++)
        if (!bind_memory(data, i, error))
            return fail_at(data, i, error);
    state_made_up(data);
    return true;
}

bool data_rewind(struct invocation *invocation, struct error *error)
{
    struct kernel_data *data = (struct kernel_data *)invocation;
    for (unsigned i = 0; i < data->kernel->argument_count; i++) {
        const struct argument *argument = &data->kernel->arguments[i];
        struct binding *binding = &invocation->bindings[i];
        *binding = (struct binding){binding->data, binding->length, .scalar = binding->scalar};
        if (is_array(argument))
            memset(binding->data, 0, binding->length * argument->datatype->size);
        if (data->sources[i].raw &&
            (!file_rewind_temporary(data->sources[i].raw, error) || !fill_binding(data, i, error)))
            return fail_at(data, i, error);
    }
    return true;
}

bool data_slide(struct invocation *invocation, unsigned argument, struct error *error)
{
    const struct kernel_data *data = (const struct kernel_data *)invocation;
    const struct data_source *source = &data->sources[argument];
    struct binding *binding = &invocation->bindings[argument];
    size_t size = data->kernel->arguments[argument].datatype->size;
    binding->first += binding->length;
    if (data->kernel->arguments[argument].kind == ARGUMENT_INPUT)
        binding->length = fread(binding->data, size, WINDOW, source->raw);
    else if (source->given[GIVE_OUTPUT])
        fwrite(binding->data, size, WINDOW, source->raw);
    return (binding->length > 0 && !ferror(source->raw)) ||
           fail_errno(error, "cannot use a temporary file in TMPDIR");
}

static bool save(struct kernel_data *data, unsigned index, struct output *output,
                 struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    const struct data_source *source = &data->sources[index];
    const struct binding *binding = &data->invocation.bindings[index];
    uint64_t count = is_array(argument) ? binding->length : binding->reach;
    if (is_array(argument))
        rewind(source->raw);
    fwrite(binding->data, argument->datatype->size, count - binding->first, source->raw);
    return file_rewind_temporary(source->raw, error) &&
           output_open(output, source->given[GIVE_OUTPUT], FILE_DATA, 0666, error) &&
           data_export(source->raw, count, argument->datatype, output->path, output->stream, error);
}

bool data_save(struct kernel_data *data, struct error *error)
{
    struct output *outputs = xcalloc(MAX_KERNEL_ARGUMENTS, sizeof *outputs);
    bool ok = true;
    for (unsigned i = 0; ok && i < data->kernel->argument_count; i++)
        ok = !data->sources[i].given[GIVE_OUTPUT] || save(data, i, &outputs[i], error);
    for (unsigned i = 0; i < data->kernel->argument_count; i++) {
        if (outputs[i].stream && ok)
            ok = output_commit(&outputs[i], error);
        else if (outputs[i].stream)
            output_discard(&outputs[i]);
    }
    free(outputs);
    return ok;
}

void data_free(struct kernel_data *data)
{
    messages_free(&data->notes.assumed);
    for (unsigned i = 0; i < MAX_KERNEL_ARGUMENTS; i++) {
        free(data->invocation.bindings[i].data);
        if (data->sources[i].raw)
            fclose(data->sources[i].raw);
    }
}
