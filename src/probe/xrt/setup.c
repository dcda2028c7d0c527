/* What a program sets up before it can run anything: devices, images, contexts and kernels. */
#include "base/limits.h"
#include "base/os/whole_file.h"
#include "probe/core/core.h"
#include "probe/storage/writer.h"
#include "probe/xrt/buffers/device_bytes.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/objects.h"
#include "probe/xrt/observers.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#define XILINX_VENDOR "0x10ee"

enum {
    INFO_BDF = 0, /* xrt::info::device */
    INFO_NAME = 5,
    KERNEL_WEIGHT = 1024, /* a dead kernel may hold a compute unit exclusively */
};

static void append_to(void *bytes, const void *data, size_t size)
{
    bytes_append(bytes, data, size);
}

static void append_uuid(struct bytes *bytes, const uint8_t *uuid)
{
    bytes_append(bytes, uuid ? uuid : (const uint8_t[UUID_SIZE]){0}, UUID_SIZE);
}

static void read_attribute(const char *address, const char *name, char *text, int size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/%s", address, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(text, size, file))
        text[0] = 0;
    text[strcspn(text, "\n")] = 0;
    if (file)
        fclose(file);
}

static void describe_device(struct object *object, struct handle device, struct bytes *tail)
{
    char name[128], address[32], driver[128], firmware[128], vendor[16];
    xrt->edge->device_text(xrt->helpers[XRT_DEVICE_INFO], device, INFO_NAME, name, sizeof name);
    xrt->edge->device_text(xrt->helpers[XRT_DEVICE_INFO], device, INFO_BDF, address,
                           sizeof address);
    read_attribute(address, "driver/module/version", driver, sizeof driver);
    read_attribute(address, "fw_version", firmware, sizeof firmware);
    read_attribute(address, "vendor", vendor, sizeof vendor);
    object->is_card = strcmp(vendor, XILINX_VENDOR) == 0;
    /* A driver that comes with the kernel has no version of its own. */
    struct utsname system;
    if (!driver[0] && address[0] && uname(&system) == 0)
        snprintf(driver, sizeof driver, "Linux %s", system.release);
    bytes_format(tail, "%s%c%s%c%s%c%s%c", name, 0, address, 0, driver, 0, firmware, 0);
}

static void after_opening_device(struct call *call)
{
    if (call->owner.impl && !object_find(call->owner, EVENT_DEVICE))
        probe_gap("a device was opened through the xcl API, whose calls are not recorded");
    struct object *device = object_find(call->made, EVENT_DEVICE);
    if (device && !device->watched.control && call->made.control)
        device->watched = xrt->edge->watch(call->made); /* it may now outlive its C handle */
    if (device || !(device = object_add(EVENT_DEVICE, call->made, SIZE_MAX)))
        return;

    /* Older constructors name a device by its xclDeviceHandle. */
    device->legacy_handle = (void *)xrt_ask(XRT_DEVICE_LEGACY_HANDLE, call->made);
    if (device->legacy_handle)
        xrt_require(idmap_put(&registry.by_impl, (uintptr_t)device->legacy_handle, device));

    device_bytes_prepare(device, call->made);

    struct event event = event_of(call, EVENT_DEVICE, device->id);
    event.value = call->number;
    event.mode = (xrt->read_software_device ? DEVICE_IS_SOFTWARE : 0) |
                 (call->text || call->owner.impl ? DEVICE_BY_ADDRESS : 0);
    struct bytes tail = {0};
    io_set_muted(true);
    describe_device(device, call->made, &tail);
    io_set_muted(false);
    log_event_with(event, &tail);
}

const struct observer opens_device = {.after = after_opening_device};

/* Before, because another thread may get the same address the moment that it is free. */
static void before_closing(struct call *call)
{
    struct object *object = object_find(call->self, call->hook->mode);
    if (object && !object->watched.control)
        object_bury(object);
}

const struct observer closes_handle = {.before = before_closing};

/* Only a regular file can be read a second time. */
static bool read_image_file(const char *path, struct bytes *image)
{
    struct stat status;
    struct error ignored;
    io_set_muted(true);
    bool is_read = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   read_and_close(fopen(path, "rbe"), LARGEST_IMAGE, image, &ignored);
    io_set_muted(false);
    return is_read;
}

static void state_missing_image(const struct call *call)
{
    probe_gap("the image given to %s could not be read, or is larger than %d MiB", call->hook->name,
              LARGEST_IMAGE >> 20);
}

/* Up to XRT 2.13 an xrt::xclbin starts with a table of virtual functions, so `other` is no handle
 * and must not be watched; but it is as much of the object as XRT reads here. */
static const uint8_t *xclbin_in_memory(const struct call *call)
{
    word bytes = (word)call->data;
    if (call->other.control)
        bytes = xrt_ask(XRT_XCLBIN_BYTES, call->other);
    else if (call->other.impl)
        xrt->edge->try_call(xrt->helpers[XRT_XCLBIN_HANDLE_BYTES], WORDS((word)call->other.impl),
                            &bytes);
    return (const uint8_t *)bytes;
}

static void after_loading_xclbin(struct call *call)
{
    objects_bury_dead(); /* a device takes a new xclbin only once the old one's users are gone */
    struct event event =
        event_of(call, EVENT_XCLBIN, id_of(object_used(call, call->self, EVENT_DEVICE)));
    event.mode = call->hook->mode;
    struct bytes file = {0};
    const uint8_t *image = xclbin_in_memory(call);
    if (image) {
        struct cursor length = cursor_over(image + XCLBIN_LENGTH_OFFSET, 8);
        event.size = cursor_uint(&length, 8);
    } else if (call->text && read_image_file(call->text, &file)) {
        image = file.data;
        event.size = file.size;
    }
    bool has_uuid = image && event.size >= XCLBIN_UUID_OFFSET + UUID_SIZE;
    event.value = has_uuid ? key_of_uuid(image + XCLBIN_UUID_OFFSET) : 0;
    if (!event.object || !has_uuid || !log_image(event, image))
        state_missing_image(call);
    else
        xrt_require(idmap_put(&registry.xclbins, event.value, &registry));
    bytes_free(&file);
}

const struct observer loads_xclbin = {.after = after_loading_xclbin};

static void after_making_elf(struct call *call)
{
    struct bytes copy = {0};
    bool is_read = call->text     ? read_image_file(call->text, &copy)
                   : call->stream ? xrt->edge->read_stream(call->stream, append_to, &copy)
                                  : true;
    struct event event = event_of(call, EVENT_ELF, 0);
    event.size = call->data ? call->size : copy.size;
    if (!is_read || copy.failed || event.size > LARGEST_IMAGE)
        state_missing_image(call);
    else if ((event.object = id_of(object_add(EVENT_ELF, call->made, 1))))
        log_image(event, call->data ? call->data : copy.data);
    bytes_free(&copy);
}

const struct observer makes_elf = {.after = after_making_elf};

static void after_making_module(struct call *call)
{
    struct event event =
        event_of(call, EVENT_MODULE, id_of(object_add(EVENT_MODULE, call->made, 1)));
    event.other = id_of(object_used(call, call->other, EVENT_ELF));
    log_event(event, call->text, call->text ? strlen(call->text) + 1 : 0);
}

const struct observer makes_module = {.after = after_making_module};

static void require_recorded_xclbin(const struct call *call)
{
    if (call->uuid && !idmap_get(&registry.xclbins, key_of_uuid(call->uuid)))
        probe_gap("%s used an xclbin that this process did not load, so the recording lacks it",
                  call->hook->name);
}

static void after_making_context(struct call *call)
{
    require_recorded_xclbin(call);
    struct object *context = object_add(EVENT_CONTEXT, call->made, SIZE_MAX);
    struct event event = event_of(call, EVENT_CONTEXT, id_of(context));
    event.other = owner_id(call);
    if (context && event.other) {
        context->copier = object_by_id(event.other)->copier;
        context->is_card = object_by_id(event.other)->is_card;
        context->has_xclbin = call->uuid;
    }
    event.value = call->other.impl ? id_of(object_used(call, call->other, EVENT_ELF)) : 0;
    event.size = call->access;
    event.mode = (call->uuid ? CONTEXT_HAS_UUID : 0) | (call->other.impl ? CONTEXT_HAS_ELF : 0) |
                 (call->has_access ? CONTEXT_HAS_ACCESS : 0);
    struct bytes tail = {0};
    append_uuid(&tail, call->uuid);
    if (call->config) {
        event.mode |= call->config_has_texts ? CONTEXT_HAS_TEXTS : CONTEXT_HAS_NUMBERS;
        xrt->edge->list_config(call->config, call->config_has_texts, append_to, &tail);
    }
    log_event_with(event, &tail);
}

/* How many others are alive is the likeliest cause. */
static void making_context_failed(struct call *call, const char *text)
{
    objects_bury_dead();
    log_failure(call, FAILURE_OF_CALL, 0, text);
}

const struct observer makes_context = {.after = after_making_context, making_context_failed};

static void after_adding_config(struct call *call)
{
    struct event event =
        event_of(call, EVENT_ADD_CONFIG, id_of(object_used(call, call->self, EVENT_CONTEXT)));
    event.other = id_of(object_used(call, call->other, EVENT_ELF));
    if (event.object && event.other)
        log_event(event, NULL, 0);
}

const struct observer adds_config = {.after = after_adding_config};

static void after_updating_qos(struct call *call)
{
    const struct object *context = object_used(call, call->self, EVENT_CONTEXT);
    if (!context)
        return;
    struct bytes tail = {0};
    xrt->edge->list_config(call->config, false, append_to, &tail);
    log_event_with(event_of(call, EVENT_UPDATE_QOS, context->id), &tail);
}

const struct observer updates_qos = {.after = after_updating_qos};

static void learn_parameters(struct traced_kernel *kernel, struct handle handle, bool has_xclbin)
{
    struct bytes found = {0};
    if (xrt->edge->list_parameters(xrt->helpers[XRT_KERNEL_PARAMETERS], handle, append_to,
                                   &found) &&
        !found.failed)
        *kernel =
            (struct traced_kernel){(struct parameter *)found.data,
                                   found.size / sizeof(struct parameter), .knows_parameters = true};
    else
        bytes_free(&found);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct parameter *parameter = &kernel->parameters[i];
        word group;
        if (!is_buffer_parameter(parameter))
            continue;
        if (!kernel->instructions && names_instructions(parameter->name))
            kernel->instructions = i + 1;
        /* Without an xclbin there are no groups, and XRT would crash if asked. */
        if (has_xclbin &&
            xrt->edge->try_call(xrt->helpers[XRT_KERNEL_GROUP], WORDS((word)&handle, i), &group) &&
            (group & BANK_MASK) != BANK_MASK)
            parameter->group = (uint64_t)(uint32_t)group + 1;
    }
}

static void after_making_kernel(struct call *call)
{
    require_recorded_xclbin(call);
    struct object *object = object_add(EVENT_KERNEL, call->made, KERNEL_WEIGHT);
    if (!object)
        return;
    const struct object *context = object_find(call->owner, EVENT_CONTEXT);
    learn_parameters(&object->kernel, call->made, call->uuid || (context && context->has_xclbin));

    struct event event = event_of(call, EVENT_KERNEL, object->id);
    event.other = owner_id(call);
    event.mode = call->hook->mode & ~KERNEL_IS_SHARED;
    event.size = call->hook->mode & KERNEL_IS_SHARED ? 1 : call->access;
    if (call->other.impl)
        event.value = id_of(object_used(call, call->other, EVENT_MODULE));
    else if (event.mode == KERNEL_WITH_MODULE)
        event.mode = KERNEL_IN_XCLBIN; /* XRT takes an empty module as none */
    struct bytes tail = {0};
    append_uuid(&tail, call->uuid);
    bytes_append_text(&tail, call->text);
    for (size_t i = 0; i < object->kernel.parameter_count; i++) {
        bytes_append_text(&tail, object->kernel.parameters[i].name);
        bytes_append_text(&tail, object->kernel.parameters[i].host_type);
    }
    log_event_with(event, &tail);
}

const struct observer makes_kernel = {.after = after_making_kernel};

static void before_gap(struct call *call)
{
    if (call->text)
        probe_gap("%s (%.100s) was called, and cannot be replayed", call->hook->name, call->text);
    else
        probe_gap("%s was called, and cannot be replayed", call->hook->name);
}

const struct observer is_gap = {.before = before_gap};
