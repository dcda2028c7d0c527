#include "cli/common/cycle_options.h"

#include "base/app/alloc.h"
#include "cli/common/input.h"
#include "device/settings.h"
#include "formats/fabric_file.h"

#include <inttypes.h>
#include <stdlib.h>

bool has_any_option(const struct arguments *arguments, size_t first, size_t count)
{
    bool has_any = false;
    for (size_t i = first; i < first + count; i++)
        has_any |= arguments->values[i] != NULL;
    return has_any;
}

/* All the values of an option that may repeat. */
static const char *joined(const struct arguments *arguments, size_t option, const char *separator,
                          struct bytes *list)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == option)
            bytes_format(list, "%s%s", list->size ? separator : "", arguments->given[i].value);
    require_memory(!list->failed);
    return list->data ? (const char *)list->data : "";
}

bool option_filter(const struct arguments *arguments, size_t first, struct filter *filter,
                   struct error *error)
{
    static struct bytes nodes, kinds;
    const char *const *values = arguments->values + first;
    *filter = NO_FILTER;
    filter->nodes = joined(arguments, first + 1, ",", &nodes);
    return (!values[0] || filter_read_window(filter, values[0], error)) &&
           (!values[2] ||
            filter_read_kinds(filter, joined(arguments, first + 2, ",", &kinds), error)) &&
           (!values[3] || filter_read_sample(filter, values[3], error));
}

bool option_mesh(const struct arguments *arguments, size_t first, struct mesh *mesh,
                 struct error *error)
{
    struct bytes settings = {0};
    *mesh = mesh_default();
    bool ok =
        (!arguments->values[first] || fabric_file_read(arguments->values[first], mesh, error)) &&
        (mesh_read(mesh, joined(arguments, first + 1, " ", &settings), error) ||
         fail_in(error, "--set")) &&
        option_count(arguments, first + 2, &mesh->seed, error);
    bytes_free(&settings);
    return ok;
}

bool option_invocations(const struct arguments *arguments, size_t first, struct input *input,
                        struct error *error)
{
    struct fabric_survey *survey = &input->fabric;
    if (!input_require_cycles(input, error))
        return false;
    for (size_t by_frame = 0; by_frame < INVOCATION_OPTION_COUNT; by_frame++) {
        uint64_t number;
        if (!arguments->values[first + by_frame])
            continue;
        if (!option_count(arguments, first + by_frame, &number, error))
            return false;
        fabric_survey_narrow(survey, by_frame, number);
        if (survey->run_count == 0)
            return fail(error,
                        "%s has no cycles of %s %" PRIu64 "; `weft dump invocations` lists them",
                        input->paths[0], by_frame ? "frame" : "invocation", number);
    }
    return true;
}

bool check_nodes_exist(const struct filter *filter, const struct fabric_survey *survey,
                       struct error *error)
{
    char *list = xstrdup(filter->nodes), *rest = *list ? list : NULL;
    bool exists = true;
    for (struct filter one = *filter; exists && (one.nodes = strsep(&rest, ","));) {
        exists = false;
        for (size_t i = 0; !exists && i < survey->mapped_count; i++) {
            const struct design *design = &survey->mapped[i]->design;
            bool *is_kept = xcalloc(design->count.elements + 1, sizeof *is_kept);
            exists = filter_choose_elements(&one, design, is_kept, error);
            free(is_kept);
        }
    }
    free(list);
    return exists;
}

bool option_device_cycles(const struct arguments *arguments, size_t cycles, struct error *error)
{
    struct mesh mesh;
    struct bytes text = {0};
    if (!has_any_option(arguments, cycles, 1 + MESH_OPTION_COUNT))
        return true;
    bool ok = option_mesh(arguments, cycles + 1, &mesh, error) &&
              mesh_check_latencies(&mesh, NULL, error);
    mesh_describe(&mesh, &text);
    require_memory(!text.failed && setenv(VARIABLE_CYCLES, (char *)text.data, 1) == 0);
    bytes_free(&text);
    mesh_free(&mesh);
    return ok;
}

bool option_cycles(const struct arguments *arguments, size_t first, struct input *input,
                   struct filter *filter, struct error *error)
{
    return option_filter(arguments, first, filter, error) &&
           (!has_any_option(arguments, first, FILTER_OPTION_COUNT + INVOCATION_OPTION_COUNT) ||
            (option_invocations(arguments, first + FILTER_OPTION_COUNT, input, error) &&
             check_nodes_exist(filter, &input->fabric, error)));
}
