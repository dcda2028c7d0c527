/* Each part of a design starts with its numbers, and goes on with its texts. */
#include "fabric/trace/design.h"

struct part {
    size_t size, number_count, first_text, text_count;
};

#define PART(type, last_number, text, texts)                                                       \
    {                                                                                              \
        sizeof(type), offsetof(type, last_number) / sizeof(uint32_t) + 1, offsetof(type, text),    \
            texts                                                                                  \
    }

static const struct part whole = PART(struct design, count.steps, kernel, 2),
                         element = PART(struct element, depth, name, 3),
                         channel = PART(struct channel, capacity, name, 1),
                         node = PART(struct graph_node, element, name, 2),
                         edge = PART(struct graph_edge, step_count, from, 0),
                         step = {sizeof(uint32_t), 1, 0, 0};

/* The appendix, which only a waveform's design has. */
static const struct part appendix = {0, 2, 0, 0}, signalling = {0, 4, 0, 0},
                         bus = PART(struct bus_link, channels[RESPONSE], name, 1),
                         clock_name = {sizeof(char *), 0, 0, 1};

/* With 1 added, NO_INDEX takes one byte. */
static void put_parts(struct bytes *out, const struct part *part, const void *items, size_t count)
{
    for (const char *item = items; count > 0; count--, item += part->size) {
        for (size_t i = 0; i < part->number_count; i++)
            bytes_append_varint(out, (uint32_t)(((const uint32_t *)item)[i] + 1));
        for (size_t i = 0; i < part->text_count; i++)
            bytes_append_text(out, ((const char *const *)(item + part->first_text))[i]);
    }
}

static void take_parts(struct cursor *in, const struct part *part, void *items, size_t count)
{
    for (char *item = items; count > 0; count--, item += part->size) {
        for (size_t i = 0; i < part->number_count; i++)
            ((uint32_t *)item)[i] = (uint32_t)(cursor_varint(in) - 1);
        for (size_t i = 0; i < part->text_count; i++)
            ((const char **)(item + part->first_text))[i] = cursor_text(in);
    }
}

static void put_appendix(const struct design *design, struct bytes *out)
{
    bool is_needed = design->bus_count || design->clock_count;
    for (uint32_t i = 0; i < design->count.channels; i++)
        is_needed |= design->channels[i].width || design->channels[i].is_strobe ||
                     design->channels[i].is_direction_guessed;
    if (!is_needed)
        return;
    put_parts(out, &appendix, &design->bus_count, 1);
    for (uint32_t i = 0; i < design->count.channels; i++)
        put_parts(out, &signalling, &design->channels[i].width, 1);
    put_parts(out, &bus, design->buses, design->bus_count);
    put_parts(out, &clock_name, design->clocks, design->clock_count);
}

void design_encode(const struct design *design, struct bytes *out)
{
    put_parts(out, &whole, design, 1);
    put_parts(out, &element, design->elements, design->count.elements);
    for (uint32_t i = 0; i < design->count.channels; i++) {
        struct channel stored = design->channels[i];
        stored.name = stored.is_name_derived ? "" : stored.name;
        put_parts(out, &channel, &stored, 1);
    }
    put_parts(out, &node, design->nodes, design->count.nodes);
    put_parts(out, &edge, design->edges, design->count.edges);
    put_parts(out, &step, design->steps, design->count.steps);
    put_appendix(design, out);
}

static uint64_t least_size(const struct part *part, uint32_t count)
{
    return (part->number_count + part->text_count) * count;
}

static void take_appendix(struct cursor *in, struct design *design)
{
    take_parts(in, &appendix, &design->bus_count, 1);
    if (least_size(&bus, design->bus_count) + design->clock_count > in->left ||
        !ALLOCATE(&design->allocations, design->buses, design->bus_count) ||
        !ALLOCATE(&design->allocations, design->clocks, design->clock_count)) {
        in->failed = true;
        return;
    }
    for (uint32_t i = 0; i < design->count.channels; i++)
        take_parts(in, &signalling, &design->channels[i].width, 1);
    take_parts(in, &bus, design->buses, design->bus_count);
    take_parts(in, &clock_name, design->clocks, design->clock_count);
}

bool design_decode(struct cursor content, struct design *design, struct error *error)
{
    *design = (struct design){0};
    take_parts(&(struct cursor){content.at, content.left, false}, &whole, design, 1);
    struct design_sizes count = design->count;
    if (least_size(&element, count.elements) + least_size(&channel, count.channels) +
            least_size(&node, count.nodes) + least_size(&edge, count.edges) + count.steps >
        content.left)
        return fail(error, "the design is shorter than it says");
    uint8_t *own;
    if (!design_create(design, count, error) || !ALLOCATE(&design->allocations, own, content.left))
        return fail(error, "out of memory");
    content.at = memcpy(own, content.at, content.left); /* the texts point into it */
    take_parts(&content, &whole, design, 1);
    take_parts(&content, &element, design->elements, count.elements);
    for (design->count.channels = 0; design->count.channels < count.channels;)
        take_parts(&content, &channel, design_add_channel(design), 1);
    take_parts(&content, &node, design->nodes, count.nodes);
    take_parts(&content, &edge, design->edges, count.edges);
    take_parts(&content, &step, design->steps, count.steps);
    if (content.left)
        take_appendix(&content, design);
    return content.failed ? fail(error, "the design is cut short") : design_finish(design, error);
}
