/* The C API's variadic functions. Only the kernel's description says what their arguments are. */
#include "probe/core/core.h"
#include "probe/xrt/hook.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs/arguments.h"
#include "probe/xrt/runs/runs.h"

#include <stdarg.h>

enum {
    FLOAT_REGISTERS = 8,
    MOST_WORDS = 72, /* in registers, and then on the stack */
};

typedef int setter(void *run, int index, ...);

/* Defined by rows in symbols.c. */
void *xrtRunOpen(void *kernel);
int xrtRunStart(void *run);

/* One argument, whichever kind of register it came in. */
struct variadic_value {
    word integer;
    double real;
};

static bool has_host_type(const struct parameter *parameter, const char *type)
{
    return parameter->type == PARAMETER_SCALAR && strcmp(parameter->host_type, type) == 0;
}

static bool is_real(const struct parameter *parameter)
{
    return has_host_type(parameter, "float") || has_host_type(parameter, "double");
}

/* Describes the value to `call` as the bytes that XRT makes of it. */
static void set_scalar(struct call *call, const struct parameter *parameter)
{
    const struct variadic_value *value = call->data;
    float narrow = (float)value->real;
    call->size = min_u64(parameter->size, sizeof(word));
    if (has_host_type(parameter, "float")) {
        call->data = &narrow;
        call->size = sizeof narrow;
    } else if (has_host_type(parameter, "double")) {
        call->data = &value->real;
    } else if (has_host_type(parameter, "int*") || has_host_type(parameter, "uint*")) {
        call->data = (const void *)value->integer;
        call->size = parameter->size;
    } else if (has_host_type(parameter, "int") || has_host_type(parameter, "uint")) {
        call->size = min_u64(call->size, sizeof(int));
    }
    sets_scalar.after(call);
    call->data = value;
}

static void after_setting(struct call *call)
{
    struct object *run = run_used(call, call->self);
    const struct parameter *parameter = run ? run_parameter(run, call->number) : NULL;
    struct handle buffer = {.impl = (void *)((const struct variadic_value *)call->data)->integer};
    if (!parameter)
        probe_gap("%s was called for a kernel whose arguments are unknown", call->hook->name);
    else if (parameter->type == PARAMETER_SCALAR)
        set_scalar(call, parameter);
    else if (is_buffer_parameter(parameter))
        run_set_buffer(call, run, object_used(call, buffer, EVENT_BUFFER), 0, 0,
                       call->hook->mode | ARGUMENT_IS_ADDRESS);
}

static const struct observer sets_variadic = {.after = after_setting};

static int xrtRunSetArg(void *run, int index, word integer, double real);
static int xrtRunUpdateArg(void *run, int index, word integer, double real);
static void *xrtKernelRun(void *handle, ...);
BINDING(set_binding, "xrtRunSetArg", xrtRunSetArg);
BINDING(update_binding, "xrtRunUpdateArg", xrtRunUpdateArg);
BINDING(run_binding, "xrtKernelRun", xrtKernelRun);

static struct hook set_hook = {&set_binding, "xrtRunSetArg", RETURNS_ERROR,
                               .observer = &sets_variadic};
static struct hook update_hook = {&update_binding, "xrtRunUpdateArg", RETURNS_ERROR, &sets_variadic,
                                  .mode = ARGUMENT_IS_UPDATE};
static struct hook run_hook = {&run_binding, "xrtKernelRun", RETURNS_HANDLE, .observer = &is_gap};

/* Both registers are passed on, and XRT reads the one that it expects. */
static int set_argument(struct hook *hook, void *run, int index, struct variadic_value value)
{
    setter *real = (setter *)(void *)hook_real(hook);
    if (!hooks_are_listening())
        return real(run, index, value.integer, value.real);
    struct call call = {
        .hook = hook, .start = log_clock(), .self.impl = run, .number = index, .data = &value};
    hooks_set_within_xrt(true);
    call.result = (word)real(run, index, value.integer, value.real);
    hooks_set_within_xrt(false);
    call_conclude(&call);
    return (int)call.result;
}

/* Named parameters arrive in the registers that the one variadic argument may be in. */
static int xrtRunSetArg(void *run, int index, word integer, double real)
{
    return set_argument(&set_hook, run, index, (struct variadic_value){integer, real});
}

static int xrtRunUpdateArg(void *run, int index, word integer, double real)
{
    return set_argument(&update_hook, run, index, (struct variadic_value){integer, real});
}

static bool describe_kernel(void *handle, struct traced_kernel *kernel)
{
    if (!hooks_are_listening() || !xrt_enter())
        return false;
    const struct object *object = object_find((struct handle){.impl = handle}, EVENT_KERNEL);
    *kernel = object ? object->kernel : (struct traced_kernel){0};
    if (!kernel->knows_parameters)
        is_gap.before(&(struct call){.hook = &run_hook});
    probe_leave();
    return kernel->knows_parameters;
}

#define EIGHT(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7]

/* With nothing known of the arguments, passes on every place that they can be in. */
__attribute__((no_sanitize("address"))) static void *run_unrecorded(void *kernel,
                                                                    va_list *arguments)
{
    double d[FLOAT_REGISTERS];
    word w[MOST_WORDS];
    for (size_t i = 0; i < FLOAT_REGISTERS; i++)
        d[i] = va_arg(*arguments, double);
    for (size_t i = 0; i < MOST_WORDS; i++)
        w[i] = va_arg(*arguments, word);
    void *(*real)(void *, ...) = (void *(*)(void *, ...))(void *)hook_real(&run_hook);
    return real(kernel, EIGHT(d), EIGHT(w), EIGHT(w + 8), EIGHT(w + 16), EIGHT(w + 24),
                EIGHT(w + 32), EIGHT(w + 40), EIGHT(w + 48), EIGHT(w + 56), EIGHT(w + 64));
}

/* The same three steps that XRT takes, so that the inputs can be stored before the start. */
static void *run_in_steps(void *handle, const struct traced_kernel *kernel, va_list *arguments)
{
    void *run = xrtRunOpen(handle);
    for (size_t i = 0; run && i < kernel->parameter_count; i++) {
        struct variadic_value value = {0};
        if (is_real(&kernel->parameters[i]))
            value.real = va_arg(*arguments, double);
        else
            value.integer = va_arg(*arguments, word);
        if (set_argument(&set_hook, run, (int)i, value) != 0)
            return NULL;
    }
    return run && xrtRunStart(run) == 0 ? run : NULL;
}

static void *xrtKernelRun(void *handle, ...)
{
    va_list arguments;
    va_start(arguments, handle);
    struct traced_kernel kernel;
    void *run = describe_kernel(handle, &kernel) ? run_in_steps(handle, &kernel, &arguments)
                                                 : run_unrecorded(handle, &arguments);
    va_end(arguments);
    return run;
}
