#include "device/run.h"

#include "base/os/clock.h"
#include "base/range.h"
#include "device/log.h"
#include "formats/aie_elf/control_code.h"
#include "sim/kernel/image.h"

#include <inttypes.h>

/* Device memory from some address to the end of its buffer. */
struct extent {
    struct buffer *buffer;
    uint8_t *data;
    uint64_t size;
};

static bool find_extent(uint64_t address, struct extent *extent, struct error *error)
{
    struct buffer *buffer = memory_by_address(address);
    if (!buffer && address == 0)
        return fail(error, "it was not set");
    if (!buffer || !buffer->device)
        return fail(error, "no buffer is at address %#" PRIx64 "; was it freed?", address);
    uint64_t offset = address - buffer->address;
    *extent = (struct extent){buffer, buffer->device + offset, buffer->size - offset};
    return true;
}

static uint64_t read_register(const struct call *call, unsigned offset, size_t size)
{
    struct cursor value = cursor_over(call->registers + offset, REGISTER_SIZE);
    return cursor_uint(&value, size);
}

static bool run_control_code(struct call *call, struct error *error)
{
    struct extent code;
    if (!find_extent(call->code_address, &code, error))
        return fail_in(error, "the control code");
    return control_code_run(code.data, min_u64(code.size, call->code_size), call->registers, error);
}

static bool load_kernel(struct run *run, const struct call *call, const struct unit_images *images)
{
    uint64_t address = read_register(call, REGISTER_IMAGE, REGISTER_SIZE);
    if (address == 0) {
        const struct buffer *image =
            call->unit_mask ? images->buffers[__builtin_ctz(call->unit_mask)] : NULL;
        if (!image)
            return fail(&run->error, "the context has no such kernel");
        address = image->address;
    }
    struct extent image;
    if (!find_extent(address, &image, &run->error))
        return fail_in(&run->error, "the kernel's image");
    return image_decode(image.data, image.size, &run->kernel, &run->error);
}

static bool bind_argument(struct run *run, const struct call *call, unsigned index)
{
    const struct argument *argument = &run->kernel.arguments[index];
    struct binding *binding = &run->invocation.bindings[index];
    unsigned offset = register_of_argument(&run->kernel, index);
    if (argument->kind == ARGUMENT_SCALAR) {
        datatype_load(argument->datatype, call->registers + offset, &binding->scalar, 1);
        return true;
    }
    struct extent extent;
    if (!find_extent(read_register(call, offset, REGISTER_SIZE), &extent, &run->error))
        return fail_in(&run->error, "argument \"%s\"", argument->name);
    run->buffers[index] = buffer_hold(extent.buffer);
    binding->data = extent.data;
    binding->length = extent.size / argument->datatype->size;
    return true;
}

void run_bind(struct run *run, struct call *call, const struct unit_images *images)
{
    if ((call->has_code && !run_control_code(call, &run->error)) || !load_kernel(run, call, images))
        return;
    for (unsigned i = 0; i < run->kernel.argument_count; i++)
        if (!bind_argument(run, call, i))
            return;
    uint64_t count = read_register(call, REGISTER_COUNT, sizeof(uint32_t));
    run->invocation.count =
        count == COUNT_UNSET ? count_from_buffers(&run->kernel, run->invocation.bindings) : count;
    run->is_bound = true;
}

void run_release(struct run *run)
{
    for (unsigned i = 0; i < MAX_KERNEL_ARGUMENTS; i++)
        buffer_release(run->buffers[i]);
    kernel_free(&run->kernel);
}

/* Decides when a run has to stop, and keeps the state that it then ends in. */
struct supervisor {
    const atomic_bool *aborted;
    uint64_t started, watchdog_ms;
    enum packet_state failure;
};

static uint64_t elapsed_ms(const struct supervisor *supervisor)
{
    return (clock_now() - supervisor->started) / NS_PER_MS;
}

static bool should_stop(void *context)
{
    struct supervisor *supervisor = context;
    if (*supervisor->aborted)
        supervisor->failure = STATE_ABORTED;
    else if (supervisor->watchdog_ms && elapsed_ms(supervisor) >= supervisor->watchdog_ms)
        supervisor->failure = STATE_TIMED_OUT;
    return supervisor->failure != STATE_ERROR;
}

/* False if the run had to stop first. */
static bool idle_until(struct supervisor *supervisor, uint64_t milliseconds)
{
    while (!should_stop(supervisor)) {
        if (elapsed_ms(supervisor) >= milliseconds)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    return false;
}

static void flip_first_written_bit(struct run *run)
{
    for (unsigned i = 0; i < run->kernel.argument_count; i++)
        if (run->invocation.bindings[i].first_write) {
            *run->invocation.bindings[i].first_write ^= 1;
            return;
        }
}

/* So that the log shows what the buffers hold in place of results. */
static void pretend_to_have_run(struct run *run)
{
    for (unsigned i = 0; i < run->kernel.argument_count; i++) {
        struct binding *binding = &run->invocation.bindings[i];
        binding->reach = min_u64(binding->length, run->invocation.count);
    }
}

static bool compute(struct run *run, const struct settings *settings, struct supervisor *supervisor)
{
    enum fault fault = settings_fault_for(settings, run->number);
    if (fault == FAULT_ERROR)
        return fail(&run->error, "failed as WEFT_DEVICE_FAULT asks");
    if (fault == FAULT_SKIP) {
        pretend_to_have_run(run);
        return true;
    }
    if (fault == FAULT_HANG)
        return idle_until(supervisor, UINT64_MAX);
    if (fault == FAULT_SLOW && !idle_until(supervisor, settings->fault_number))
        return false;
    run->invocation.should_stop = should_stop;
    run->invocation.context = supervisor;
    if (!(settings->simulates
              ? cycles_run(&run->kernel, &run->invocation, &settings->mesh, run->place, &run->error)
              : evaluate(&run->kernel, &run->invocation, &run->error)))
        return false;
    if (fault == FAULT_FLIP)
        flip_first_written_bit(run);
    return true;
}

enum packet_state run_execute(struct run *run, const struct settings *settings,
                              const atomic_bool *aborted)
{
    if (*aborted)
        return STATE_ABORTED;
    struct supervisor supervisor = {aborted, clock_now(), settings->watchdog_ms, STATE_ERROR};
    bool ok = run->is_bound && compute(run, settings, &supervisor);
    enum packet_state state = ok ? STATE_COMPLETED : supervisor.failure;
    if (state == STATE_TIMED_OUT)
        error_set(&run->error, "not done within the watchdog's %" PRIu64 " ms",
                  settings->watchdog_ms);
    if (state == STATE_ERROR || state == STATE_TIMED_OUT) {
        if (run->kernel.name[0])
            error_add_context(&run->error, "kernel %s", run->kernel.name);
        error_add_context(&run->error, "command %" PRIu64, run->number);
        log_complaint(&run->error);
    }
    if (settings->log_path[0])
        log_run(settings->log_path, &run->kernel, &run->invocation, state);
    return state;
}
