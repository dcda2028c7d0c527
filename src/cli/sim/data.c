#include "cli/sim/data.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/range.h"
#include "base/text/text.h"
#include "formats/data/data_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    WINDOW = 16 << 10, /* elements */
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

static bool load_source(struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    struct data_source *source = &data->sources[index];
    const char *path = source->given[GIVE_INPUT], *value = source->given[GIVE_PARAM];
    if (argument->kind == ARGUMENT_SCALAR)
        return (value ? datatype_parse(argument->datatype, value,
                                       &data->invocation.bindings[index].scalar, error)
                      : fail(error, "it has no value; add --param %s=NUMBER", argument->name));
    bool may_start_empty = argument->is_written || source->given[GIVE_SIZE];
    if (!path && !may_start_empty)
        return fail(error, "it has no data; add --input %s=FILE", argument->name);
    return (source->raw = file_temporary_stream(error)) &&
           (!path || (data_import(path, argument->datatype, source->raw, &source->count, error) &&
                      file_rewind_temporary(source->raw, error)));
}

/* That of the inputs; else of the shortest array that was given. */
static bool find_count(struct kernel_data *data, const uint64_t *given, struct error *error)
{
    const struct kernel *kernel = data->kernel;
    const struct data_source *sources = data->sources;
    uint64_t count = given ? *given : UINT64_MAX;
    for (unsigned i = 0; i < kernel->argument_count; i++) {
        bool is_input = kernel->arguments[i].kind == ARGUMENT_INPUT;
        if (is_input && given && sources[i].count < *given)
            return fail(error, "node \"%s\": the count is %" PRIu64 ", but %s has %s",
                        kernel->arguments[i].name, *given, sources[i].given[GIVE_INPUT],
                        count_text(sources[i].count, "element").text);
        if (is_input && !given && sources[i].count != sources->count)
            return fail(error,
                        "the inputs are of unequal length: node \"%s\" has %s in %s, and node "
                        "\"%s\" %" PRIu64 " in %s; --count takes the first few of each",
                        kernel->arguments->name, count_text(sources->count, "element").text,
                        sources->given[GIVE_INPUT], kernel->arguments[i].name, sources[i].count,
                        sources[i].given[GIVE_INPUT]);
        if (!given && sources[i].given[GIVE_INPUT] &&
            (is_input || kernel->arguments->kind != ARGUMENT_INPUT))
            count = min_u64(count, sources[i].count);
    }
    data->invocation.count = count == UINT64_MAX && !given ? 1 : count;
    return data->invocation.count <= UINT32_MAX ||
           fail(error, "a count is at most %" PRIu32, UINT32_MAX);
}

static bool bind_memory(struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    struct data_source *source = &data->sources[index];
    struct binding *binding = &data->invocation.bindings[index];
    const char *size = source->given[GIVE_SIZE];
    uint64_t length = !is_array(argument)         ? WINDOW
                      : source->given[GIVE_INPUT] ? source->count
                                                  : data->invocation.count;
    if (size && (!parse_count(size, &length) || length < source->count || length > UINT32_MAX))
        return fail(error,
                    "--size takes a number of elements from %" PRIu64 " to %" PRIu32 ", not \"%s\"",
                    source->count, UINT32_MAX, size);
    binding->data = xcalloc(length + 1, argument->datatype->size);
    binding->length = argument->kind == ARGUMENT_INPUT ? 0 : length;
    return !is_array(argument) ||
           fread(binding->data, argument->datatype->size, source->count, source->raw) ==
               source->count ||
           fail_errno(error, "cannot read a temporary file in TMPDIR");
}

static bool fail_at(const struct kernel_data *data, unsigned index, struct error *error)
{
    const struct argument *argument = &data->kernel->arguments[index];
    return fail_in(error, "%s \"%s\"", is_array(argument) ? "array" : "node", argument->name);
}

bool data_load(struct kernel_data *data, const uint64_t *count, struct error *error)
{
    for (unsigned i = 0; i < data->kernel->argument_count; i++)
        if (!load_source(data, i, error))
            return fail_at(data, i, error);
    if (!find_count(data, count, error))
        return false;
    for (unsigned i = 0; i < data->kernel->argument_count; i++)
        if (!bind_memory(data, i, error))
            return fail_at(data, i, error);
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
    for (unsigned i = 0; i < MAX_KERNEL_ARGUMENTS; i++) {
        free(data->invocation.bindings[i].data);
        if (data->sources[i].raw)
            fclose(data->sources[i].raw);
    }
}
