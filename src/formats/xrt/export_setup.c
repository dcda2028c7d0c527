/* The images, contexts and kernels of an export. A run may outlive what it was made from. */
#include "accel/record/xrt_abi.h"
#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "formats/json.h"
#include "formats/xrt/exporter.h"

#include <stdlib.h>

struct setup {
    uint64_t item; /* 0 until a frame needs it */
    uint64_t file; /* of an ELF, an xclbin, or what has one */
    /* Of a context: */
    bool is_elf_flow;
    struct cursor config;
    uint64_t *programs;
    size_t program_count;
    struct setup *earlier;
    /* Of a kernel: */
    struct setup *context;
    const char *name;
    /* Of a buffer: */
    uint64_t flags, group;
};

static struct setup *setup_of(const struct exporter *work, uint64_t id)
{
    return idmap_get(&work->setups, id);
}

static void assign(struct exporter *work, uint64_t id, struct setup *setup)
{
    require_memory(!setup || idmap_put(&work->setups, id, setup));
}

static struct setup *keep(struct exporter *work, struct setup setup)
{
    return pool_copy(&work->pool, &setup, sizeof setup);
}

static uint64_t uuid_key(struct cursor bytes)
{
    struct cursor uuid = cursor_split(&bytes, UUID_SIZE);
    return checksum_of(uuid.at, uuid.left);
}

static bool write_image(struct exporter *work, const struct step *step)
{
    struct spans contents = {.value_size = sizeof(struct content)};
    struct blob blob = {step->tail, step->event.size};
    uint64_t uuid = 0, file;
    struct content content = {0};
    for (; blob_next(&blob, &content.block); content.origin += content.block.size) {
        require_memory(
            spans_set(&contents, range_at(content.origin, content.block.size), &content));
        const uint8_t *bytes =
            content.origin ? NULL : block_read(work->artifacts.blobs, &content.block, work->error);
        if (bytes && content.block.size >= XCLBIN_HEADER_SIZE)
            uuid = uuid_key(cursor_over(bytes + XCLBIN_UUID_OFFSET, UUID_SIZE));
    }
    bool is_written = artifacts_write(&work->artifacts, &contents, range_at(0, step->event.size),
                                      &file, work->error);
    spans_free(&contents);
    struct setup *image = keep(work, (struct setup){.file = file});
    if (step->event.kind == EVENT_ELF)
        assign(work, step->event.object, image);
    else
        require_memory(idmap_put(&work->xclbins, uuid, image));
    return is_written;
}

static void add_program(struct setup *context, const struct setup *elf)
{
    if (context && elf)
        *APPEND(context->programs, context->program_count) = elf->file;
}

/* NULL if its xclbin was not recorded. */
static struct setup *make_context(struct exporter *work, struct cursor uuid, bool is_elf_flow)
{
    const struct setup *xclbin = idmap_get(&work->xclbins, uuid_key(uuid));
    if (!is_elf_flow && !xclbin)
        return NULL;
    return work->latest_context = keep(work, (struct setup){.file = is_elf_flow ? 0 : xclbin->file,
                                                            is_elf_flow,
                                                            .earlier = work->latest_context});
}

static void follow_context(struct exporter *work, const struct step *step)
{
    const struct event *event = &step->event;
    struct setup *context = make_context(work, step->tail, !(event->mode & CONTEXT_HAS_UUID));
    if (!context)
        return;
    struct cursor config = step->tail;
    cursor_take(&config, UUID_SIZE);
    if (config.left)
        context->config = cursor_over(pool_copy(&work->pool, config.at, config.left), config.left);
    add_program(context, setup_of(work, event->value));
    assign(work, event->object, context);
    if ((event->mode & CONTEXT_HAS_ACCESS) && event->size == 0)
        messages_add(work->request->losses, "the contexts' exclusive access");
}

/* A kernel that was opened on a device gets the context that XRT would have made for it. */
static void follow_kernel(struct exporter *work, const struct step *step)
{
    const struct setup *module = setup_of(work, step->event.value);
    bool is_on_device = step->other && step->other->kind == EVENT_DEVICE;
    struct setup *context =
        is_on_device ? make_context(work, step->tail, false) : setup_of(work, step->event.other);
    if (context && (module || step->event.mode != KERNEL_WITH_MODULE))
        assign(work, step->event.object,
               keep(work, (struct setup){.file = module ? module->file : 0,
                                         .context = context,
                                         step->object->kernel->name}));
}

static void follow_buffer(struct exporter *work, const struct step *step)
{
    struct cursor tail = step->tail;
    uint64_t flags = cursor_uint(&tail, 8), group = cursor_uint(&tail, 4);
    if (!step->other && (step->event.mode & BUFFER_FORM_MASK) == BUFFER_PLAIN &&
        flags != HOST_ONLY_FLAG)
        assign(work, step->event.object, keep(work, (struct setup){.flags = flags, group}));
}

bool setup_follow(struct exporter *work, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_XCLBIN || event->kind == EVENT_ELF)
        return write_image(work, step);
    if (event->kind == EVENT_MODULE || event->kind == EVENT_RUN)
        assign(work, event->object, setup_of(work, event->other));
    else if (event->kind == EVENT_CONTEXT)
        follow_context(work, step);
    else if (event->kind == EVENT_ADD_CONFIG)
        add_program(setup_of(work, event->object), setup_of(work, event->other));
    else if (event->kind == EVENT_KERNEL)
        follow_kernel(work, step);
    else if (event->kind == EVENT_BUFFER)
        follow_buffer(work, step);
    else if (event->kind == EVENT_DESTROY)
        idmap_remove(&work->setups, event->object);
    else if (event->kind == EVENT_UPDATE_QOS)
        messages_add(work->request->losses, "the changes to a context's quality of service");
    return true;
}

bool setup_write_kernel(struct exporter *work, uint64_t run, uint64_t *item)
{
    struct setup *kernel = setup_of(work, run);
    if (!kernel)
        return fail(work->error, "the making of its kernel was not recorded");
    if (!kernel->item) {
        kernel->context->item = kernel->context->item ?: ++work->counts[HWCTXS];
        kernel->item = exporter_begin_item(work, KERNELS);
        json_text("hwctx", exporter_name(HWCTXS, kernel->context->item).text);
        json_text("instance", kernel->name);
        if (kernel->file)
            json_text("ctrlcode", artifact_name(kernel->file).text);
        json_end_object();
    }
    *item = kernel->item;
    return true;
}

void setup_write_placement(const struct exporter *work, uint64_t memory)
{
    const struct setup *buffer = setup_of(work, memory);
    if (!buffer)
        return;
    json_count("flags", buffer->flags);
    json_count("memgrp", buffer->group);
}

static void write_context(FILE *section, const struct setup *context)
{
    fputs(ftello(section) ? ",\n" : "\n", section);
    json_send_to(section);
    json_begin_object(NULL);
    json_text("name", exporter_name(HWCTXS, context->item).text);
    json_begin_object("cfg");
    for (struct cursor config = context->config; config.left > 0;) {
        char *key = valid_utf8(cursor_text(&config));
        json_text(key, cursor_text(&config));
        free(key);
    }
    json_end_object();
    if (context->is_elf_flow) {
        json_begin_array("programs");
        for (size_t i = 0; i < context->program_count; i++)
            json_text(NULL, artifact_name(context->programs[i]).text);
        json_end_array();
    } else {
        json_text("xclbin", artifact_name(context->file).text);
    }
    json_end_object();
}

void setup_write_contexts(struct exporter *work)
{
    for (; work->latest_context; work->latest_context = work->latest_context->earlier) {
        if (work->latest_context->item)
            write_context(work->sections[HWCTXS], work->latest_context);
        free(work->latest_context->programs);
    }
}
