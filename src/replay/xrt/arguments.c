/* Sets runs' arguments: as they were recorded, or from the files that the user gives. */
#include "replay/xrt/actions.h"

#include "accel/analysis/incidents.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"

#include <stdlib.h>

#define LARGEST_REPLACEMENT (1ULL << 36)

/* XRT refuses arguments until it has itself seen the run finish, and a recording may lack the poll
 * by which it did. */
static word settled_run(struct player *player, const struct event *event)
{
    struct replica *replica = replica_of(player, event->object);
    if (replica->needs_wait && state_is_final(replica->state))
        replica_wait(player, replica);
    return handle_of(player, event->object);
}

static bool pass_bytes(struct player *player, const struct event *event, const void *bytes,
                       size_t size, struct error *error)
{
    /* XRT reads a scalar in whole, aligned words. */
    uint64_t *words = xcalloc(size / sizeof *words + 1, sizeof *words);
    if (size)
        memcpy(words, bytes, size);
    bool ok =
        xrt_call(event->mode & ARGUMENT_IS_UPDATE ? RUN_UPDATE_SCALAR : RUN_SET_SCALAR,
                 WORDS(settled_run(player, event), event->value, (word)words, size), NULL, error);
    free(words);
    return ok;
}

/* An update reaches a kernel that is running, so there is no start to refuse. */
bool set_scalar(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if ((event->mode & ARGUMENT_IS_STALE) && (event->mode & ARGUMENT_IS_UPDATE))
        return fail(error, "it is %s", stale_argument_name(event->mode));
    return pass_bytes(player, event, step->tail.at, step->tail.left, error);
}

/* To an address, the program had added `distance`. */
static bool pass_buffer(struct player *player, const struct event *event, word buffer,
                        uint64_t distance, struct error *error)
{
    word address;
    if (!(event->mode & ARGUMENT_IS_ADDRESS))
        return xrt_call(event->mode & ARGUMENT_IS_UPDATE ? RUN_UPDATE_BUFFER : RUN_SET_BUFFER,
                        WORDS(settled_run(player, event), event->value, buffer), NULL, error);
    return xrt_call(BO_ADDRESS, WORDS(buffer), &address, error) &&
           pass_bytes(player, event, &(uint64_t){address + distance}, sizeof(uint64_t), error);
}

bool set_buffer(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    return pass_buffer(player, event, handle_of(player, event->other),
                       event->offset + step->object->arguments[event->value].window, error);
}

/* The kernel may read as much as it did, so a shorter file is followed by zeros. */
static bool make_replacement(struct player *player, const struct object *recorded, const char *path,
                             struct error *error)
{
    struct replica *replica = replica_of(player, recorded->id);
    struct bytes file = {0};
    bool ok = file_read(path, LARGEST_REPLACEMENT, &file, error);
    replica->replacement_size = file.size;
    size_t padding = range_size((struct range){file.size, range_size(recorded->range)});
    uint8_t *zeros = ok ? bytes_extend(&file, padding) : NULL;
    require_memory(!file.failed);
    if (zeros)
        memset(zeros, 0, padding);
    word buffer = (word)&replica->replacement;
    ok = ok && make_buffer_like(player, recorded, file.size, &replica->replacement, error) &&
         xrt_call(BO_WRITE, WORDS(buffer, (word)file.data, file.size, 0), NULL, error) &&
         xrt_call(BO_SYNC, WORDS(buffer, SYNC_TO_DEVICE, file.size, 0), NULL, error);
    bytes_free(&file);
    return ok;
}

/* If the argument is the instructions: the one that says how many there are, as mlir-aie and Vitis
 * AI call it. NULL if there is none. */
static const struct argument *count_of_instructions(const struct object *run, uint32_t argument)
{
    const struct accel_kernel *kernel = run->kernel;
    size_t known = min_u64(kernel->parameter_count, run->argument_count);
    if (argument >= known || !names_instructions(kernel->parameters[argument].name))
        return NULL;
    for (size_t i = 0; i < known; i++) {
        const char *name = kernel->parameters[i].name;
        if ((strncmp(name, "ninstr", 6) == 0 || strcmp(name, "nistruct") == 0) &&
            run->arguments[i].scalar.size - 1 < sizeof(uint64_t))
            return &run->arguments[i];
    }
    return NULL;
}

static bool pass_count(struct player *player, const struct object *run,
                       const struct argument *count, const void *bytes, struct error *error)
{
    struct event event = {.object = run->id, .value = (uint64_t)(count - run->arguments)};
    return pass_bytes(player, &event, bytes, count->scalar.size, error);
}

/* Programs count them in words or in bytes, and the recorded buffer tells which. */
static uint64_t scale_count(const struct bytes *count, uint64_t recorded_size, uint64_t size)
{
    struct cursor bytes = cursor_over(count->data, count->size);
    return cursor_uint(&bytes, count->size) <= recorded_size / sizeof(uint32_t)
               ? size / sizeof(uint32_t)
               : size;
}

static bool replace(struct player *player, const struct object *run, uint32_t index,
                    const char *path, struct error *error)
{
    const struct argument *argument = &run->arguments[index];
    const struct object *recorded = model_object(&player->walk.model, argument->buffer);
    if (!recorded)
        return fail(error, "its buffer has been freed");
    if (role_of(&player->verifier.provenance.roles, run->kernel, index) == USE_OUTPUT)
        return fail(error, "the kernel writes it, and only an input can be replaced");
    struct replica *replica = replica_of(player, recorded->id);
    struct event event = {.object = run->id, .mode = argument->mode & ARGUMENT_IS_ADDRESS, index};
    if ((!replica->replacement.impl && !make_replacement(player, recorded, path, error)) ||
        !pass_buffer(player, &event, (word)&replica->replacement, argument->window, error))
        return false;
    const struct argument *count = count_of_instructions(run, index);
    uint64_t scaled =
        count ? scale_count(&count->scalar, range_size(recorded->range), replica->replacement_size)
              : 0;
    return !count || pass_count(player, run, count, &scaled, error);
}

static const struct buffer_replacement *find_replacement(const struct directions *directions,
                                                         const struct object *run, uint32_t index)
{
    for (size_t i = 0; i < directions->buffer_count; i++)
        if (replacement_fits(&directions->buffers[i], run, index))
            return &directions->buffers[i];
    return NULL;
}

/* A run that had a replacement may have other instructions now, with the count that it had. */
static bool prepare_argument(struct player *player, const struct object *run, uint32_t index,
                             struct error *error)
{
    struct replica *replica = replica_of(player, run->id);
    uint64_t mode = run->arguments[index].mode;
    if (mode & ARGUMENT_IS_STALE)
        return fail(error, "it is %s, which means nothing in another process",
                    stale_argument_name(mode));
    const struct buffer_replacement *replacement =
        find_replacement(&player->shared->directions, run, index);
    replica->has_replacements |= replacement != NULL;
    if (replacement)
        return replace(player, run, index, replacement->path, error);
    const struct argument *count =
        replica->has_replacements ? count_of_instructions(run, index) : NULL;
    return !count || pass_count(player, run, count, count->scalar.data, error);
}

bool prepare_arguments(struct player *player, const struct step *step, struct error *error)
{
    for (uint32_t i = 0; i < step->frame->run_count; i++) {
        const struct object *run = model_run(&player->walk.model, step->object, i);
        for (uint32_t k = 0; run && k < run->argument_count; k++) {
            if (prepare_argument(player, run, k, error))
                continue;
            struct place place = place_of(step->frame->number, i, run->kernel, k, 0);
            player_announce(player, "", NULL);
            return fail_in(error, "did not start %s", place_text(&place).text);
        }
    }
    return true;
}
