#include "replay/replacements.h"

#include "base/text/text.h"
#include "store/format/hash.h"

bool replacement_fits(const struct buffer_replacement *replacement, const struct object *run,
                      uint32_t argument)
{
    const char *wanted = replacement->argument;
    uint64_t buffer = run->arguments[argument].buffer, number;
    if (!buffer)
        return false;
    if (*wanted == '#')
        return parse_count(wanted + 1, &number) && number == buffer;
    if (parse_count(wanted, &number))
        return number == argument;
    return argument < run->kernel->parameter_count &&
           strcmp(wanted, run->kernel->parameters[argument].name) == 0;
}

struct matches {
    uint64_t first; /* tells its kernel and design; 0 if there is none */
    bool has_others;
};

static void find_matches(const struct buffer_replacement *replacement, const struct object *run,
                         struct matches *matches)
{
    for (uint32_t i = 0; run && i < run->argument_count; i++) {
        if (!replacement_fits(replacement, run, i))
            continue;
        const struct accel_kernel *kernel = run->kernel;
        uint64_t key = (checksum_of(kernel->name, strlen(kernel->name)) +
                        checksum_of(&kernel->design, sizeof kernel->design)) |
                       1;
        matches->first = matches->first ?: key;
        matches->has_others |= key != matches->first;
    }
}

bool replacement_check(const struct buffer_replacement *replacement, struct recording *recording,
                       const struct accel_process *processes, size_t count, struct error *error)
{
    struct matches matches = {0};
    for (size_t i = 0; i < count; i++) {
        struct walk walk;
        walk_open(&walk, recording, &processes[i]);
        for (struct step step; walk_next(&walk, &step);)
            for (size_t k = 0; step.event.kind == EVENT_START && k < step.frame->run_count; k++)
                find_matches(replacement, model_run(&walk.model, step.object, k), &matches);
        walk_close(&walk);
    }
    if (!matches.first)
        return fail(error,
                    "--buffer: no frame has a buffer as argument %s; `weft dump frames` "
                    "lists the arguments",
                    replacement->argument);
    return !matches.has_others || *replacement->argument == '#' ||
           fail(error,
                "--buffer: kernels of several designs have an argument %s; name its buffer "
                "as `weft dump frames` does, such as '#5', or choose with --frames",
                replacement->argument);
}
