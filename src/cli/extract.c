#include "accel/analysis/snapshot.h"
#include "base/app/files/file.h"
#include "cli/common/input.h"
#include "formats/npy/npy.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    FRAME,
    RUN,
    ARG,
    AFTER,
    TYPE,
    XCLBIN,
    ELF,
    IMAGE,
    OUTPUT
};

struct request {
    struct snapshot_request snapshot;
    const char *path;
    bool is_npy, wants_image;
    const struct number_type *type;
    uint64_t image;
};

static bool read_request(const struct arguments *arguments, struct request *request,
                         struct error *error)
{
    const char *const *values = arguments->values;
    int images = !!values[XCLBIN] + !!values[ELF] + !!values[IMAGE];
    bool names_buffer = values[FRAME] || values[RUN] || values[ARG] || values[AFTER];
    if (images + names_buffer != 1 || (names_buffer && !(values[FRAME] && values[ARG])))
        return fail(error,
                    "extract: give --frame and --arg, or one of --xclbin, --elf and --image");
    if (!values[OUTPUT])
        return fail(error, "extract: missing -o OUT");
    *request = (struct request){
        .snapshot = {.argument = values[ARG], .is_after = values[AFTER]},
        .path = values[OUTPUT],
        .is_npy = values[TYPE] || fnmatch("*.npy", values[OUTPUT], FNM_CASEFOLD) == 0,
        .type = values[TYPE] ? number_type_of(values[TYPE]) : NULL,
        .wants_image = images,
    };
    return option_count(arguments, FRAME, &request->snapshot.frame, error) &&
           option_count(arguments, RUN, &request->snapshot.run, error) &&
           option_count(arguments, IMAGE, &request->image, error) &&
           (request->type || !values[TYPE] ||
            fail(error, "--type takes " NUMBER_TYPE_NAMES ", not \"%s\"", values[TYPE]));
}

static bool write_image(struct input *input, const struct arguments *arguments,
                        struct request *request, struct blob_reader *blobs, FILE *stream,
                        struct error *error)
{
    const struct inventory *inventory = &input->accel.inventory;
    if (!arguments->values[IMAGE] &&
        !inventory_only_image(inventory, arguments->values[ELF], &request->image, error))
        return false;
    const struct image_entry *image = inventory_image(inventory, request->image, error);
    if (!image)
        return false;
    struct blob blob = {cursor_over(image->reference.data, image->reference.size), image->size};
    for (struct block block; blob_next(&blob, &block);) {
        const uint8_t *bytes = block_read(blobs, &block, error);
        if (!bytes)
            return false;
        fwrite(bytes, 1, block.size, stream);
    }
    return true;
}

static bool write_argument(struct input *input, const struct request *request,
                           struct blob_reader *blobs, FILE *stream, struct error *error)
{
    const struct accel_process *process = process_of_frame(&input->accel, request->snapshot.frame);
    if (!process)
        return fail(error, "it has %s, counted from 0, so no frame %" PRIu64,
                    count_text(input->accel.frames, "frame").text, request->snapshot.frame);
    struct snapshot snapshot;
    bool ok =
        snapshot_take(&snapshot, &input->recording, process, &request->snapshot, error) &&
        (!request->is_npy ||
         npy_write_header(stream, request->type ?: number_type_of(snapshot.type) ?: number_type_of("uint8"),
                          snapshot.size, error)) &&
        snapshot_write(&snapshot, blobs, stream, error);
    if (ok && snapshot.assumes_unchanged)
        complain("other runs had these bytes between that moment and when the host saw them; they "
                 "are taken to have only read them");
    snapshot_free(&snapshot);
    return ok;
}

static bool extract(struct input *input, const struct arguments *arguments, struct request *request,
                    struct error *error)
{
    struct output output;
    /* As private as the recording that it comes from. */
    if ((!request->wants_image && !input_require_frames(input, error)) ||
        !output_open(&output, request->path, FILE_DATA, 0600, error))
        return false;
    struct blob_reader *blobs = blob_reader_open(&input->recording);
    bool ok = request->wants_image
                  ? write_image(input, arguments, request, blobs, output.stream, error)
                  : write_argument(input, request, blobs, output.stream, error);
    blob_reader_close(blobs);
    if (ok)
        return output_commit(&output, error);
    output_discard(&output);
    return fail_in(error, "%s", input->paths[0]);
}

static int run_extract(const struct arguments *arguments)
{
    struct error error;
    struct request request;
    struct input input;
    if (!read_request(arguments, &request, &error) ||
        !overwrite_claim(request.path, FILE_DATA, &error) ||
        !input_open(&input, arguments, arguments->operands, SURVEY_QUICK, &error))
        return give_up(&error);
    input_warn_of_flaws(&input);
    return input_close(&input,
                       extract(&input, arguments, &request, &error) ? EXIT_FINE : give_up(&error));
}

const struct command extract_command = {
    .name = "extract",
    .usage = "FILE (--frame N [--run R] --arg K [--after] | --xclbin | --elf | --image I) -o OUT",
    .summary = "Writes a buffer as it was at a frame, or a device image.\n"
               "OUT gets the raw bytes, or a NumPy array if it ends in .npy; - is standard output.",
    .example = "weft extract run.weft --frame 12 --arg 2 --after -o result.npy",
    .options =
        {
            [FRAME] = {"frame", 0, "N", "the frame, counted from 0", NULL},
            [RUN] = {"run", 0, "R", "the run of a runlist; by default, 0", NULL},
            [ARG] = {"arg", 0, "K", "the argument's index or name, or scratchpad", NULL},
            [AFTER] = {"after", 0, NULL, "as the run left it, not as it found it", NULL},
            [TYPE] = {"type", 0, "TYPE", "write .npy with these elements, such as float32", NULL},
            [XCLBIN] = {"xclbin", 0, NULL, "the recording's one xclbin", NULL},
            [ELF] = {"elf", 0, NULL, "the recording's one ELF", NULL},
            [IMAGE] = {"image", 0, "I", "one of the images that `weft info` lists", NULL},
            [OUTPUT] = {"output", 'o', "OUT", "where to write", NULL},
            FORCE_OPTION,
        },
    .required_operand = "FILE",
    .run = run_extract,
};
