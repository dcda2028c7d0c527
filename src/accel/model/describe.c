#include "accel/model/describe.h"

#include "base/app/alloc.h"

#include <inttypes.h>

static const char *parameter_name(const struct accel_kernel *kernel, size_t argument)
{
    return argument < kernel->parameter_count ? kernel->parameters[argument].name : "";
}

enum {
    BINDINGS_NAMED = 12,
};

struct place place_of(uint64_t frame, uint32_t run, const struct accel_kernel *kernel,
                      uint32_t argument, uint64_t byte)
{
    struct place place = {frame, byte, run, argument, .design = kernel->design};
    snprintf(place.kernel, sizeof place.kernel, "%s", kernel->name);
    snprintf(place.parameter, sizeof place.parameter, "%s",
             argument == SCRATCHPAD_ARGUMENT ? "scratchpad"
             : argument == INDIRECT_ARGUMENT ? "indirect"
                                             : parameter_name(kernel, argument));
    return place;
}

struct place_text run_text(const struct place *place)
{
    struct place_text result;
    const char *design = place->design_name.text;
    snprintf(result.text, sizeof result.text, "frame %" PRIu64 ", run %u, kernel %s%s%s%s",
             place->frame, place->run, place->kernel, *design ? " (" : "", design,
             *design ? ")" : "");
    return result;
}

struct place_text place_text(const struct place *place)
{
    struct place_text result = run_text(place);
    char *rest = strchr(result.text, 0);
    size_t space = sizeof result.text - (size_t)(rest - result.text);
    if (place->argument == SCRATCHPAD_ARGUMENT)
        snprintf(rest, space, ", the scratchpad");
    else if (place->argument == INDIRECT_ARGUMENT)
        snprintf(rest, space, ", a buffer that an argument points to");
    else if (place->parameter[0])
        snprintf(rest, space, ", argument %u (%s)", place->argument, place->parameter);
    else
        snprintf(rest, space, ", argument %u", place->argument);
    return result;
}

struct short_text group_text(uint64_t group)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%#" PRIx64, group);
    return text;
}

struct short_text allocation_text(const struct allocation *allocation)
{
    static const struct {
        uint64_t flags;
        struct short_text name;
    } names[] = {{0, {"normal"}},          {1 << 24, {"cacheable"}},
                 {1 << 27, {"svm"}},       {1 << 28, {"device_only"}},
                 {1 << 29, {"host_only"}}, {1 << 30, {"p2p"}}};
    struct short_text text = {"ext"};
    if (allocation->form == BUFFER_EXTENDED && allocation->flags)
        snprintf(text.text, sizeof text.text, "ext access=%#" PRIx64, allocation->flags);
    if (allocation->form != BUFFER_PLAIN)
        return allocation->form == BUFFER_EXTENDED ? text : (struct short_text){""};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].flags == allocation->flags)
            return names[i].name;
    return group_text(allocation->flags);
}

const char *state_name(uint64_t state)
{
    static const char *const names[] = {
        [STATE_UNFINISHED] = "unfinished",
        [STATE_COMPLETED] = "completed",
        [STATE_ERROR] = "error",
        [STATE_ABORTED] = "aborted",
        [STATE_TIMED_OUT] = "timeout",
        "no response",
        "soft kernel error",
        "soft kernel crash",
    };
    return state < COUNT_OF(names) && names[state] ? names[state] : "unknown";
}

const char *wait_name(enum wait_mode wait)
{
    static const char *const names[WAIT_MODE_COUNT] = {"wait",     "wait2", "poll",
                                                       "callback", "abort", "noticed"};
    return names[wait];
}

static bool is_signed_type(const char *type)
{
    static const char *const prefixes[] = {"int", "long", "short", "signed", "char", "ap_int"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(type, prefixes[i], strlen(prefixes[i])) == 0)
            return !strstr(type, "unsigned") && !strchr(type, '*');
    return false;
}

static void describe_scalar(const struct bytes *scalar, const char *type, struct bytes *text)
{
    struct cursor bytes = cursor_over(scalar->data, scalar->size);
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {cursor_uint(&bytes, min_u64(scalar->size, 8))};
    unsigned spare_bits = 64 - 8 * (unsigned)scalar->size;
    if (scalar->size == 0 || scalar->size > 8) {
        for (size_t i = 0; i < scalar->size; i++)
            bytes_format(text, "%s%02x", i ? "" : "bytes:", scalar->data[i]);
    } else if (scalar->size == sizeof(float) && strcmp(type, "float") == 0) {
        bytes_format(text, "%.9g", value.narrow);
    } else if (scalar->size == sizeof(double) && strcmp(type, "double") == 0) {
        bytes_format(text, "%.17g", value.wide);
    } else if (is_signed_type(type)) {
        bytes_format(text, "%" PRId64, (int64_t)(value.bits << spare_bits) >> spare_bits);
    } else {
        bytes_format(text, "%" PRIu64, value.bits);
    }
}

static void separate(struct bytes *text)
{
    bytes_format(text, "%s", text->size ? " " : "");
}

void describe_arguments(const struct object *run, struct bytes *text)
{
    const struct accel_kernel *kernel = run->kernel;
    for (size_t i = 0; i < run->argument_count; i++) {
        const struct argument *argument = &run->arguments[i];
        if (!argument->is_set)
            continue;
        separate(text);
        if (*parameter_name(kernel, i))
            bytes_format(text, "%s=", parameter_name(kernel, i));
        else
            bytes_format(text, "%zu=", i);
        if (argument->buffer)
            bytes_format(text, "#%" PRIu64, argument->buffer);
        else
            describe_scalar(&argument->scalar,
                            i < kernel->parameter_count ? kernel->parameters[i].type : "", text);
        if (argument->buffer && argument->offset)
            bytes_format(text, "+%" PRIu64, argument->offset);
    }
    if (run->scratchpad) {
        separate(text);
        bytes_format(text, "scratchpad=#%" PRIu64, run->scratchpad);
    }
}

static void describe_words(struct cursor *words, const char *const names[], struct bytes *text)
{
    for (; *names && words->left >= 4; names++) {
        separate(text);
        bytes_format(text, "%s=0x%" PRIx64, *names, cursor_uint(words, 4));
    }
}

void describe_health(struct cursor health, struct bytes *text)
{
    static const char *const aie2[] = {"txn_op_idx",
                                       "ctx_pc",
                                       "fatal_error_type",
                                       "fatal_error_exception_type",
                                       "fatal_error_exception_pc",
                                       "fatal_error_app_module",
                                       NULL};
    static const char *const aie4[] = {"ctx_state", "num_uc", "ctx_error_type", NULL};
    static const char *const controller[] = {
        "uc_idx",       "uc_idle_status", "misc_status", "fw_state", "page_idx", "offset",
        "restore_page", "restore_offset", "uc_ear",      "uc_esr",   "uc_pc",    NULL};

    uint64_t version = cursor_uint(&health, 4);
    uint64_t generation = version == 1 ? cursor_uint(&health, 4) : 0;
    if (version > 1 || generation > 1)
        return;
    if (generation == 0) {
        describe_words(&health, aie2, text);
        return;
    }
    struct cursor ahead = health;
    cursor_take(&ahead, 4);
    describe_words(&health, aie4, text);
    for (uint64_t left = cursor_uint(&ahead, 4); left > 0 && health.left >= 4; left--)
        describe_words(&health, controller, text);
}

void describe_config(struct cursor config, struct bytes *text)
{
    while (config.left > 0) {
        separate(text);
        bytes_format(text, "%s=", cursor_text(&config));
        bytes_format(text, "%s", cursor_text(&config));
    }
}

void describe_bindings(const struct frame *frame, struct bytes *text)
{
    bytes_format(text, "%s", "");
    for (size_t i = 0; i < min_u64(frame->binding_count, BINDINGS_NAMED); i++) {
        const struct binding *binding = &frame->bindings[i];
        struct place place = place_of(0, 0, binding->kernel, binding->argument, 0);
        bytes_format(text, "%s%s=#%" PRIu64,
                     i == 0                            ? ""
                     : binding->run != binding[-1].run ? "; "
                                                       : " ",
                     *place.parameter ? place.parameter : id_text(binding->argument).text,
                     binding->memory);
        if (binding->range.start)
            bytes_format(text, "+%" PRIu64, binding->range.start);
    }
    bytes_format(text, "%s", frame->binding_count > BINDINGS_NAMED ? " ..." : "");
}
