#include "cli/replay/options.h"

#include "accel/record/xrt_abi.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/os/clock.h"
#include "device/launch.h"
#include "device/settings.h"
#include "formats/xrt/replay_json.h"
#include "input/files.h"
#include "launch/process/output_name.h"
#include "store/read/stream.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_TIMEOUT_S = 1000000000,
    SIMULATOR_SLOWNESS = 100,
};

static bool read_timeout(const char *text, uint64_t *timeout, struct error *error)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MAX_TIMEOUT_S))
        return fail(error, "--timeout takes a positive number of seconds, not \"%s\"", text);
    *timeout = max_u64((uint64_t)(seconds * NS_PER_SECOND), 1);
    return true;
}

static bool read_device(char *item, struct replay_request *request)
{
    struct directions *directions = &request->options.directions;
    const char *first = strsep(&item, "=");
    uint64_t recorded = 0, device;
    if (!parse_count(item ?: first, &device) || device > UINT32_MAX ||
        (item && !parse_count(first, &recorded)) ||
        request->device_count + directions->substitute_count == MOST_DEVICES)
        return false;
    if (!item) {
        request->devices[request->device_count++] = device;
        return true;
    }
    directions->substitutes[directions->substitute_count].recorded = recorded;
    directions->substitutes[directions->substitute_count++].device = device;
    return true;
}

static bool read_devices(const char *text, struct replay_request *request, struct error *error)
{
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy, *item; ok && (item = strsep(&rest, ","));)
        ok = read_device(item, request);
    free(copy);
    return ok || fail(error,
                      "--device takes up to %d of N or RECORDED=N, with commas between, not \"%s\"",
                      MOST_DEVICES, text);
}

static bool read_buffer(const char *text, struct directions *directions, struct error *error)
{
    struct buffer_replacement *replacement = &directions->buffers[directions->buffer_count];
    const char *equals = strchr(text, '=');
    struct stat status;
    if (directions->buffer_count == MOST_REPLACEMENTS)
        return fail(error, "at most %d buffers can be replaced", MOST_REPLACEMENTS);
    if (!equals || equals == text || equals - text >= (int)sizeof replacement->argument)
        return fail(error, "--buffer takes ARG=FILE, not \"%s\"", text);
    const char *path = equals + 1;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail_errno(error, "--buffer: cannot read %s", path);
    /* Each process and each iteration reads it anew. */
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return fail(error, "--buffer: %s is empty, or no regular file", path);
    overwrite_protect(path);
    snprintf(replacement->argument, sizeof replacement->argument, "%.*s", (int)(equals - text),
             text);
    snprintf(replacement->path, sizeof replacement->path, "%s", path);
    directions->buffer_count++;
    return true;
}

bool option_iterations(const struct arguments *arguments, size_t option, uint64_t *iterations,
                       struct error *error)
{
    return option_count(arguments, option, iterations, error) &&
           (*iterations || !arguments->values[option] ||
            fail(error, "--iterations takes a number from 1 up"));
}

bool replay_claim_recording(const char *pattern, char path[PATH_MAX], struct error *error)
{
    if (!pattern)
        return true;
    if (!output_name_expand(strcmp(pattern, "-") == 0 ? "./-" : pattern, "weft", path, PATH_MAX))
        return fail(error, "cannot write the recording: its path is too long");
    return overwrite_claim(path, FILE_RECORDING, error);
}

bool replay_read_options(const struct arguments *arguments, struct replay_request *request,
                         struct error *error)
{
    const char *const *values = arguments->values;
    struct directions *directions = &request->options.directions;
    request->simulates = has_any_option(arguments, REPLAY_CYCLES, 1 + MESH_OPTION_COUNT);
    request->emulates = values[REPLAY_EMULATE] || request->simulates;
    if (values[REPLAY_DEVICE] && request->emulates)
        return fail(error, "replay: give --device or %s, not both",
                    values[REPLAY_EMULATE] ? "--emulate" : "--cycles");
    if (request->simulates && !values[REPLAY_OUTPUT])
        return fail(error, "replay: the cycles need a file to go to; add -o F.weft");
    request->device_count = request->emulates; /* device 0 */
    for (const struct given_option *given = arguments->given;
         given < arguments->given + arguments->given_count; given++)
        if ((given->option == REPLAY_TYPE &&
             !typing_add(&directions->typing, given->value, error)) ||
            (given->option == REPLAY_TOLERANCE &&
             !tolerance_read(given->value, false, &directions->tolerance, error)) ||
            (given->option == REPLAY_BUFFER && !read_buffer(given->value, directions, error)) ||
            (given->option == REPLAY_DEVICE && !read_devices(given->value, request, error)))
            return false;
    return option_device_cycles(arguments, REPLAY_CYCLES, error) &&
           option_iterations(arguments, REPLAY_ITERATIONS, &directions->iterations, error) &&
           (!values[REPLAY_TIMEOUT] ||
            read_timeout(values[REPLAY_TIMEOUT], &request->options.timeout, error));
}

static bool add_replacement(const struct image_entry *image, const char *path,
                            struct directions *directions, struct error *error)
{
    if (directions->replacement_count == MOST_REPLACEMENTS)
        return fail(error, "at most %d images can be replaced", MOST_REPLACEMENTS);
    struct bytes file = {0};
    bool ok = file_read(path, LARGEST_IMAGE, &file, error) &&
              ((image->is_elf ? strncmp((char *)file.data, "\177ELF", 4) == 0
                              : xclbin_is_whole(file.data, file.size)) ||
               fail(error, "%s: it is not %s", path, image->is_elf ? "an ELF" : "a whole xclbin"));
    bytes_free(&file);
    directions->replacements[directions->replacement_count].key = image->key;
    snprintf(directions->replacements[directions->replacement_count++].path, PATH_MAX, "%s", path);
    return ok;
}

static bool read_replacement(const struct given_option *given, const struct inventory *inventory,
                             struct directions *directions, struct error *error)
{
    char *path = (char *)given->value;
    uint64_t number;
    if (given->option == REPLAY_IMAGE) {
        number = strtoull(given->value, &path, 10);
        if (path == given->value || *path++ != '=')
            return fail(error, "--image takes I=FILE, not \"%s\"", given->value);
    } else if (!inventory_only_image(inventory, given->option == REPLAY_ELF, &number, error)) {
        return fail_in(error, "the recording");
    }
    const struct image_entry *image = inventory_image(inventory, number, error);
    return image ? add_replacement(image, path, directions, error)
                 : fail_in(error, "the recording");
}

bool replay_read_replacements(const struct arguments *arguments, const struct inventory *inventory,
                              struct directions *directions, struct error *error)
{
    for (const struct given_option *given = arguments->given;
         given < arguments->given + arguments->given_count; given++)
        if (given->option >= REPLAY_XCLBIN && given->option <= REPLAY_IMAGE &&
            !read_replacement(given, inventory, directions, error))
            return false;
    return true;
}

/* A cut takes the place of the imports, and its events may be a stranger's. */
bool replay_open_input(struct input *input, const struct arguments *arguments, char **paths,
                       bool is_cut, struct replay_request *request, struct error *error)
{
    if (!is_cut)
        replay_json_leave_data_in_files();
    if (!input_open(input, arguments, paths, SURVEY_QUICK, error))
        return false;
    if (!is_cut && input->imports)
        request->options.imports = input_share_imports(input);
    return true;
}

bool replay_prepare(struct replay_request *request, struct input *input, struct error *error)
{
    struct replay_options *options = &request->options;
    struct directions *directions = &options->directions;
    if (!input_require_frames(input, error))
        return false;
    for (size_t i = 0; i < directions->buffer_count; i++)
        if (!replacement_check(&directions->buffers[i], &input->recording, input->accel.processes,
                               input->accel.process_count, error))
            return false;
    if (!directions->iterations)
        directions->iterations =
            max_u64(stream_number(input->accel.processes[0].stream, NOTE_ITERATIONS), 1);
    if (!options->timeout)
        options->timeout =
            replay_default_timeout(&input->accel) * (request->simulates ? SIMULATOR_SLOWNESS : 1);
    request->emulates |= request->device_count + directions->substitute_count == 0 &&
                         inventory_has_software_device(&input->accel.inventory);
    if (request->emulates && input->accel.inventory.has_shared_memory)
        require_memory(setenv(VARIABLE_MEMORY, MEMORY_MODEL_NAMES[MEMORY_SHARED], false) == 0);
    return runtime_choose(&options->runtime, error) && (!request->emulates || device_enable(error));
}
