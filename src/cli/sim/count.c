#include "cli/sim/count.h"

#include "base/text/text.h"

#include <inttypes.h>

enum {
    MADE_UP_COUNT = 1000,
};

/* UINT64_MAX if no input has a file. */
static bool count_of_inputs(const struct kernel_data *data, const uint64_t *given, uint64_t *count,
                            struct error *error)
{
    const struct argument *arguments = data->kernel->arguments;
    const struct data_source *sources = data->sources, *first = NULL;
    for (unsigned i = 0; i < data->kernel->argument_count; i++) {
        if (arguments[i].kind != ARGUMENT_INPUT || sources[i].is_made_up)
            continue;
        first = first ?: &sources[i];
        if (given && sources[i].count < *given)
            return fail(error, "node \"%s\": the count is %" PRIu64 ", but %s has %s",
                        arguments[i].name, *given, sources[i].given[GIVE_INPUT],
                        count_text(sources[i].count, "element").text);
        if (!given && sources[i].count == 0)
            return fail(error, "node \"%s\": %s has no elements; --count 0 runs on none",
                        arguments[i].name, sources[i].given[GIVE_INPUT]);
        if (!given && sources[i].count != first->count)
            return fail(error,
                        "the inputs are of unequal length: node \"%s\" has %s in %s, and node "
                        "\"%s\" %" PRIu64 " in %s; --count takes the first few of each",
                        arguments[first - sources].name, count_text(first->count, "element").text,
                        first->given[GIVE_INPUT], arguments[i].name, sources[i].count,
                        sources[i].given[GIVE_INPUT]);
    }
    *count = given ? *given : first ? first->count : UINT64_MAX;
    return true;
}

static bool count_of_loop(const struct kernel_data *data, uint64_t *count, struct error *error)
{
    if (find_trip_count(data->kernel, &data->invocation, data->notes.exit, count, error))
        return true;
    *count = UINT64_MAX;
    return data->may_make_up || fail_in(error, "the loop needs --count N");
}

bool find_count(struct kernel_data *data, const uint64_t *given, struct error *error)
{
    uint64_t count;
    if (!count_of_inputs(data, given, &count, error))
        return false;
    bool is_open = !given && count == UINT64_MAX;
    if (is_open && data->notes.is_loop && !count_of_loop(data, &count, error))
        return false;
    for (unsigned i = 0; is_open && !data->notes.is_loop && i < data->kernel->argument_count; i++)
        if (data->sources[i].given[GIVE_INPUT])
            count = min_u64(count, data->sources[i].count);
    if (is_open && count == UINT64_MAX) {
        count = data->may_make_up ? MADE_UP_COUNT : 1;
        if (data->may_make_up)
            messages_add(&data->notes.assumed, "a count of %d; --count gives another",
                         MADE_UP_COUNT);
    }
    data->invocation.count = count;
    return count <= UINT32_MAX || fail(error, "a count is at most %" PRIu32, UINT32_MAX);
}
