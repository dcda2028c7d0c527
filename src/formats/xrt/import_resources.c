/* A capture's resources, as the events that make them in the way that xrt-replay does. */
#include "accel/record/xrt_abi.h"
#include "base/app/alloc.h"
#include "base/limits.h"
#include "formats/xrt/importer.h"
#include "sim/kernel/image.h"

enum {
    SHARED_ACCESS = 1,
};

static const struct cursor no_tail;

static struct cursor tail_of(const struct bytes *bytes)
{
    require_memory(!bytes->failed);
    return cursor_over(bytes->data, bytes->size);
}

/* A capture does not say which device it is from, but only one runs the images that weft packs. */
static void open_device(struct importer *work)
{
    if (work->device)
        return;
    bool is_software = work->data.size &&
                       memmem(work->data.data, work->data.size, IMAGE_MAGIC, strlen(IMAGE_MAGIC));
    work->device = importer_make(work)->id;
    importer_add(work,
                 (struct event){EVENT_DEVICE, .object = work->device,
                                .mode = is_software ? DEVICE_IS_SOFTWARE : 0},
                 no_tail);
}

static bool add_elf(struct importer *work, const char *name, uint64_t *id, struct error *error)
{
    struct blob blob;
    if (!importer_store_image(work, name, &blob, error))
        return false;
    if (blob.size < 4 || memcmp(work->data.data, "\177ELF", 4) != 0)
        return fail(error, "file \"%s\" is not an ELF", name);
    open_device(work);
    *id = importer_make(work)->id;
    importer_add(work, (struct event){EVENT_ELF, .object = *id, .size = blob.size}, blob.reference);
    return true;
}

static bool add_xclbin(struct importer *work, const char *name, uint8_t uuid[UUID_SIZE],
                       struct error *error)
{
    struct blob blob;
    if (!importer_store_image(work, name, &blob, error))
        return false;
    if (!xclbin_is_whole(work->data.data, blob.size))
        return fail(error, "file \"%s\" is not a whole xclbin", name);
    memcpy(uuid, work->data.data + XCLBIN_UUID_OFFSET, UUID_SIZE);
    open_device(work);
    importer_add(work,
                 (struct event){EVENT_XCLBIN, .object = work->device, .size = blob.size,
                                XCLBIN_REGISTER, key_of_uuid(uuid)},
                 blob.reference);
    return true;
}

static bool add_context(struct importer *work, yajl_val item, const struct resource *context,
                        const uint8_t uuid[UUID_SIZE], struct error *error)
{
    yajl_val config = json_member(item, "cfg");
    work->tail.size = 0;
    bytes_append(&work->tail, uuid, UUID_SIZE);
    for (size_t i = 0; YAJL_IS_OBJECT(config) && i < config->u.object.len; i++) {
        const char *value = YAJL_GET_STRING(config->u.object.values[i]);
        if (!value)
            return fail(error, "\"%s\" in \"cfg\" takes a text", config->u.object.keys[i]);
        bytes_append_text(&work->tail, config->u.object.keys[i]);
        bytes_append_text(&work->tail, value);
    }
    if (work->tail.size > LONGEST_CONFIG)
        return fail(error, "\"cfg\" is larger than the limit of %d bytes", LONGEST_CONFIG);
    importer_add(work,
                 (struct event){EVENT_CONTEXT, .object = context->id, work->device,
                                .size = context->is_elf_flow ? SHARED_ACCESS : 0,
                                CONTEXT_HAS_TEXTS |
                                    (context->is_elf_flow ? CONTEXT_HAS_ACCESS : CONTEXT_HAS_UUID)},
                 tail_of(&work->tail));
    return true;
}

static bool take_context(yajl_val item, void *importer, struct error *error)
{
    struct importer *work = importer;
    struct resource *context = importer_define(work, "hwctx", item, error);
    uint8_t uuid[UUID_SIZE] = {0};
    if (!context)
        return false;
    context->is_elf_flow = !json_member(item, "xclbin");
    if (!context->is_elf_flow)
        return add_xclbin(work, json_string_at(item, "xclbin"), uuid, error) &&
               add_context(work, item, context, uuid, error);
    yajl_val programs = json_member(item, "programs");
    for (size_t i = 0; i < json_length(programs); i++) {
        uint64_t elf;
        if (!add_elf(work, YAJL_GET_STRING(json_item(programs, i)) ?: "", &elf, error) ||
            (i == 0 && !add_context(work, item, context, uuid, error)))
            return false;
        importer_add(work, (struct event){EVENT_ADD_CONFIG, .object = context->id, elf}, no_tail);
    }
    return json_length(programs) > 0 ||
           fail(error, "hwctx \"%s\" has no xclbin and no programs", json_string_at(item, "name"));
}

static bool find_module(struct importer *work, const char *name, uint64_t *id, struct error *error)
{
    uint64_t key = importer_key("module", name), elf;
    if ((*id = (uintptr_t)idmap_get(&work->modules, key)))
        return true;
    if (!add_elf(work, name, &elf, error))
        return false;
    *id = importer_make(work)->id;
    importer_add(work, (struct event){EVENT_MODULE, .object = *id, elf}, no_tail);
    require_memory(idmap_put(&work->modules, key, (void *)(uintptr_t)*id));
    return true;
}

static bool take_kernel(yajl_val item, void *importer, struct error *error)
{
    struct importer *work = importer;
    const char *code = json_string_at(item, "ctrlcode"),
               *instance = json_string_at(item, "instance");
    uint64_t module = 0;
    struct resource *context = importer_find(work, "hwctx", item, error), *kernel;
    if (!context || (*code && !find_module(work, code, &module, error)) ||
        !(kernel = importer_define(work, "kernel", item, error)))
        return false;
    if (!*instance || strlen(instance) > PATH_MAX)
        return fail(error, "kernel \"%s\" needs an \"instance\", of at most %d bytes",
                    json_string_at(item, "name"), PATH_MAX);
    kernel->context = context->id;
    work->tail.size = 0;
    bytes_append(&work->tail, (uint8_t[UUID_SIZE]){0}, UUID_SIZE);
    bytes_append_text(&work->tail, instance);
    enum kernel_mode mode = module                 ? KERNEL_WITH_MODULE
                            : context->is_elf_flow ? KERNEL_IN_ELF
                                                   : KERNEL_IN_XCLBIN;
    importer_add(
        work, (struct event){EVENT_KERNEL, .object = kernel->id, context->id, .mode = mode, module},
        tail_of(&work->tail));
    return true;
}

static bool take_buffer(yajl_val item, void *importer, struct error *error)
{
    struct importer *work = importer;
    open_device(work);
    struct resource *buffer = importer_define(work, "bo", item, error);
    if (!buffer)
        return false;
    if (!json_whole(json_member(item, "size"), &buffer->size) || buffer->size == 0 ||
        buffer->size > LARGEST_CAPTURED_BUFFER)
        return fail(error, "bo \"%s\" needs a \"size\" from 1 to the limit of %llu",
                    json_string_at(item, "name"), LARGEST_CAPTURED_BUFFER);
    uint64_t flags, group;
    bool is_plain = json_whole(json_member(item, "flags"), &flags) &&
                    json_whole(json_member(item, "memgrp"), &group) && group &&
                    flags != HOST_ONLY_FLAG;
    uint8_t tail[12] = {0};
    if (is_plain)
        put_uint(put_uint(tail, flags, 8), group, 4);
    importer_add(work,
                 (struct event){EVENT_BUFFER, .object = buffer->id, .size = buffer->size,
                                is_plain ? BUFFER_PLAIN : BUFFER_EXTENDED, work->device},
                 cursor_over(tail, sizeof tail));
    return true;
}

static bool set_argument(struct importer *work, const struct resource *run, yajl_val item,
                         bool is_constant, struct error *error)
{
    uint64_t index = json_index_at(item, "argidx"), number;
    if (index >= MAX_ARGUMENTS)
        return fail(error, "\"argidx\" takes a number below %d", MAX_ARGUMENTS);
    if (!is_constant) {
        const struct resource *buffer = importer_find(work, "bo", item, error);
        if (buffer)
            importer_add(
                work,
                (struct event){EVENT_SET_BUFFER, .object = run->id, buffer->id, .value = index},
                no_tail);
        return buffer;
    }
    yajl_val value = json_member(item, "value");
    if (YAJL_IS_INTEGER(value))
        number = (uint64_t)value->u.number.i;
    else if (!json_whole(value, &number))
        return fail(error, "a constant's \"value\" takes a whole number");
    uint8_t bytes[sizeof number];
    put_uint(bytes, number, sizeof bytes);
    importer_add(work, (struct event){EVENT_SET_SCALAR, .object = run->id, .value = index},
                 cursor_over(bytes, sizeof bytes));
    return true;
}

static bool take_run(yajl_val item, void *importer, struct error *error)
{
    struct importer *work = importer;
    struct resource *kernel = importer_find(work, "kernel", item, error), *run;
    if (!kernel || !(run = importer_define(work, "run", item, error)))
        return false;
    run->context = kernel->context;
    importer_add(work, (struct event){EVENT_RUN, .object = run->id, kernel->id}, no_tail);
    yajl_val lists[] = {json_member(item, "constants"), json_member(item, "arguments")};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < json_length(lists[list]); i++)
            if (!set_argument(work, run, json_item(lists[list], i), list == 0, error))
                return fail_in(error, "run \"%s\"", json_string_at(item, "name"));
    return true;
}

static bool take_thread(yajl_val item, void *importer, struct error *error)
{
    struct importer *work = importer;
    if (!YAJL_IS_STRING(item))
        return fail(error, "a thread's name is not a text");
    if (!work->thread)
        importer_become(work, item->u.string);
    return true;
}

bool import_resources(struct importer *work, struct error *error)
{
    return json_lists_each(&work->json, "execution", "threads", take_thread, work, error) &&
           json_lists_each(&work->json, "resources", "hwctxs", take_context, work, error) &&
           json_lists_each(&work->json, "resources", "kernels", take_kernel, work, error) &&
           json_lists_each(&work->json, "resources", "buffers", take_buffer, work, error) &&
           json_lists_each(&work->json, "resources", "runs", take_run, work, error);
}
