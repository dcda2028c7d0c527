#include "api/bus_device.h"

#include "base/limits.h"
#include "base/range.h"
#include "sim/kernel/image.h"

#include <inttypes.h>

const char *const bus_total_texts[TOTALS][2] = {
    {"invocations", "Kernels that were started and have ended"},
    {"total_cycles", "Cycles of the fabric"},
    {"config_cycles", "Of those, to be configured"},
    {"node_fires", "Firings, added over the nodes"},
    {"stall_cycles_in", "Cycles without an operand or an answer, added over the nodes"},
    {"stall_cycles_out", "Cycles with a result that was not taken, added over the nodes"},
    {"route_uses", "Tokens that crossed a switch"},
    {"device_elapsed_ticks", "From each start to its end"},
    {"memory_io_ticks", "Of those, with a request unanswered"},
    {"config_dma_request_count", "Images that were read"},
    {"config_dma_read_bytes", "Their bytes"},
    {"config_dma_elapsed_ticks", "The time that took"},
    {"load_request_count", "Reads of memory"},
    {"store_request_count", "Writes to memory"},
    {"load_bytes", "Bytes read"},
    {"store_bytes", "Bytes written"},
    {"fabric_active_cycles", "Cycles in which a token moved"},
    {"need_mem_issue_cycles", "Cycles in which a request was made"},
    {"wait_mem_resp_cycles", "Cycles in which no token moved, and a request was unanswered"},
    {"max_inflight_memory_requests", "The most requests that were unanswered at once"},
};

static uint64_t register_at(const struct bus_device *device, size_t offset, size_t size)
{
    return cursor_uint(&(struct cursor){device->registers + offset, size, false}, size);
}

static uint64_t tag_for(const struct bus_device *device, uint32_t unit, uint32_t slot)
{
    return (uint64_t)device->command << 48 | (uint64_t)unit << 32 | slot;
}

static void refuse(struct bus_device *device, const struct error *error)
{
    device->result = WEFT_FABRIC_ERROR;
    device->host.complain(device->host.context, error->text);
}

static void forget_kernel(struct bus_device *device)
{
    design_free(&device->mapping.design);
    kernel_free(&device->kernel);
    memset(&device->kernel, 0, sizeof device->kernel);
    device->phase = DEVICE_EMPTY;
}

void bus_device_load(struct bus_device *device)
{
    uint64_t size = register_at(device, WEFT_FABRIC_IMAGE_SIZE, 4);
    forget_kernel(device);
    if (size == 0 || size > LARGEST_KERNEL_IMAGE) {
        refuse(device, &(struct error){"an image has from 1 byte to 16 MiB"});
        return;
    }
    device->phase = DEVICE_LOADING;
    device->command++;
    device->since = device->tick;
    device->host.request(device->host.context, tag_for(device, 0, 0),
                         register_at(device, WEFT_FABRIC_IMAGE_ADDRESS, 8), (uint32_t)size, NULL);
}

/* How long a port waits is up to the host. */
static bool write_design(struct bus_device *device, struct error *error)
{
    struct design *design = &device->mapping.design;
    for (struct element *e = design->elements; e < design->elements + design->count.elements; e++)
        e->latency = e->has_own_states && e->kind != ELEMENT_UNIT ? NO_INDEX : e->latency;
    return trace_write_design(device->file.sink, design, &device->design, error);
}

static void take_image(struct bus_device *device, struct cursor image)
{
    struct error error;
    device->own[TOTAL_IMAGE_REQUESTS]++;
    device->own[TOTAL_IMAGE_BYTES] += image.left;
    device->image_ticks = (struct range){device->since, device->tick};
    device->own[TOTAL_IMAGE_TICKS] += device->tick - device->since;
    if (image_decode(image.at, image.left, &device->kernel, &error) &&
        map_kernel(&device->kernel, &device->mesh, &device->mapping, &error) &&
        write_design(device, &error)) {
        device->phase = DEVICE_READY;
        device->result = WEFT_FABRIC_DONE;
        return;
    }
    forget_kernel(device);
    error_add_context(&error, "cannot load the image");
    refuse(device, &error);
}

static void request(void *context, const struct unit *unit, uint64_t index, const uint32_t *token)
{
    struct bus_device *device = context;
    const struct datatype *type = unit->node->datatype;
    uint8_t bytes[sizeof *token];
    if (token)
        datatype_store(type, bytes, token, 1);
    device->since = device->in_flight++ ? device->since : device->tick;
    device->own[TOTAL_MOST_IN_FLIGHT] =
        max_u64(device->own[TOTAL_MOST_IN_FLIGHT], device->in_flight);
    device->own[TOTAL_REQUESTS + (token != NULL)]++;
    device->own[TOTAL_BYTES + (token != NULL)] += type->size;
    struct region *region = &device->regions[unit->node->argument];
    region->first_request = region->first_request ?: device->simulation.machine.cycle;
    region->requests[token != NULL]++;
    device->host.request(
        device->host.context,
        tag_for(device, (uint32_t)(unit - device->simulation.machine.units), unit->results->made),
        device->addresses[unit->node->argument] + index * type->size, type->size,
        token ? bytes : NULL);
}

void bus_device_start(struct bus_device *device)
{
    if (device->phase != DEVICE_READY) {
        refuse(device, &(struct error){"it was started with no image loaded"});
        return;
    }
    device->invocation = (struct invocation){.count = register_at(device, WEFT_FABRIC_COUNT, 4)};
    for (size_t i = 0; i < device->kernel.argument_count; i++) {
        device->addresses[i] = register_at(device, WEFT_FABRIC_ARGUMENTS + 16 * i, 8);
        device->invocation.bindings[i] =
            (struct binding){.length = register_at(device, WEFT_FABRIC_ARGUMENTS + 16 * i + 8, 8),
                             .scalar = (uint32_t)device->addresses[i]};
    }
    device->simulation = (struct simulation){
        &device->kernel,   &device->mapping, &device->invocation,     device->file.sink,
        RUN_START("weft"), UINT64_MAX,       .bus = {request, device}};
    device->simulation.start.design = device->design;
    device->phase = DEVICE_RUNNING;
    device->command++;
    device->cycles = device->in_flight = 0;
    memset(device->regions, 0, sizeof device->regions);
    struct error error;
    if (simulation_begin(&device->simulation, &error))
        return;
    simulation_free(&device->simulation);
    device->phase = DEVICE_READY;
    refuse(device, &error);
}

static void write_facts(const struct bus_device *device, struct bytes *facts)
{
    for (size_t i = TOTAL_ELAPSED_TICKS; i < TOTALS; i++)
        bytes_format(facts, "%s: %" PRIu64 "\n", bus_total_texts[i][0], device->own[i]);
    bytes_format(facts, "config_words_per_cycle: %" PRIu32 "\n",
                 device->mapping.mesh.words_per_cycle);
    if (device->own[TOTAL_IMAGE_REQUESTS])
        bytes_format(facts,
                     "config_dma_start_tick: %" PRIu64 "\nconfig_dma_end_tick: %" PRIu64 "\n",
                     device->image_ticks.start, device->image_ticks.end);
    for (size_t i = 0; i < device->kernel.argument_count; i++) {
        const struct region *region = &device->regions[i];
        if (device->kernel.arguments[i].kind != ARGUMENT_SCALAR)
            bytes_format(facts, "region: %zu %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                         i, (unsigned)device->kernel.arguments[i].datatype->size,
                         region->requests[0], region->requests[1], region->first_request,
                         region->last_answer);
    }
}

static void add_to_totals(struct bus_device *device)
{
    const struct simulation *simulation = &device->simulation;
    uint64_t *own = device->own, most = device->totals[TOTAL_MOST_IN_FLIGHT];
    own[TOTAL_INVOCATIONS] = 1;
    own[TOTAL_CYCLES] = device->cycles = simulation->cycles;
    own[TOTAL_CONFIG_CYCLES] = simulation->start.config_cycles;
    for (size_t kind = NODE_FIRE; kind <= ROUTE_USE; kind++)
        own[TOTAL_FIRINGS + kind] = simulation->writer.statistics.events[kind];
    for (size_t i = 0; i < TOTALS; i++)
        device->totals[i] += own[i];
    device->totals[TOTAL_MOST_IN_FLIGHT] = max_u64(most, own[TOTAL_MOST_IN_FLIGHT]);
    memset(device->own, 0, sizeof device->own);
}

static void finish_if_drained(struct bus_device *device)
{
    if (device->phase != DEVICE_DRAINING || device->in_flight)
        return;
    device->phase = DEVICE_READY;
    device->result =
        device->simulation.ending == RUN_COMPLETED ? WEFT_FABRIC_DONE : WEFT_FABRIC_ERROR;
}

static void end_invocation(struct bus_device *device)
{
    struct simulation *simulation = &device->simulation;
    struct bytes facts = {0};
    struct error error;
    device->own[TOTAL_ELAPSED_TICKS] = device->cycles * device->ticks_per_cycle;
    device->own[TOTAL_MEMORY_TICKS] += device->in_flight ? device->tick - device->since : 0;
    write_facts(device, &facts);
    simulation->outcome.facts = facts.failed ? "" : (const char *)facts.data;
    simulation->outcome.ticks_per_cycle = device->ticks_per_cycle;
    if (!simulation_end(simulation, &error))
        device->host.complain(device->host.context, error.text);
    if (simulation->ending != RUN_COMPLETED)
        device->host.complain(device->host.context, simulation->why.text);
    add_to_totals(device);
    simulation_free(simulation);
    bytes_free(&facts);
    device->phase = DEVICE_DRAINING;
    finish_if_drained(device);
}

static bool has_transfer(const struct cycle_block *block)
{
    for (uint32_t c = 0; block->length && c < block->design->count.channels; c++)
        if (block_handshakes(block, c)[block->length - 1] == TRANSFER)
            return true;
    return false;
}

void bus_device_clock(struct bus_device *device)
{
    struct simulation *simulation = &device->simulation;
    uint64_t *own = device->own, requests = own[TOTAL_REQUESTS] + own[TOTAL_REQUESTS + 1];
    struct error error;
    if (device->phase != DEVICE_RUNNING)
        return;
    if (device->cycles++ == 0)
        simulation->outcome.first_tick = device->tick;
    if (device->cycles <= simulation->start.config_cycles)
        return;
    if (!simulation_advance(simulation, 1, &error)) {
        simulation->outcome.ending = RUN_STOPPED;
        simulation->why = error;
    }
    bool has_moved = has_transfer(&simulation->writer.block);
    own[TOTAL_ACTIVE_CYCLES] += has_moved;
    own[TOTAL_WAIT_CYCLES] += !has_moved && device->in_flight;
    own[TOTAL_ISSUE_CYCLES] += own[TOTAL_REQUESTS] + own[TOTAL_REQUESTS + 1] > requests;
    if (simulation->outcome.ending != RUN_UNFINISHED)
        end_invocation(device);
}

void bus_device_answer(struct bus_device *device, uint64_t tag, struct cursor data)
{
    if (tag >> 48 != device->command)
        return;
    if (device->phase == DEVICE_LOADING)
        take_image(device, data);
    struct machine *machine = &device->simulation.machine;
    uint16_t unit = (uint16_t)(tag >> 32);
    if (device->in_flight == 0 ||
        (device->phase == DEVICE_RUNNING && !machine_answer(machine, unit, (uint32_t)tag, data)))
        return;
    if (device->phase == DEVICE_RUNNING)
        device->regions[machine->units[unit].node->argument].last_answer = machine->cycle;
    if (--device->in_flight == 0 && device->phase == DEVICE_RUNNING)
        device->own[TOTAL_MEMORY_TICKS] += device->tick - device->since;
    finish_if_drained(device);
}

void bus_device_reset(struct bus_device *device)
{
    if (device->phase == DEVICE_RUNNING) {
        device->simulation.outcome.ending = RUN_STOPPED;
        error_set(&device->simulation.why, "stopped after %" PRIu64 " cycles", device->cycles);
        end_invocation(device);
    }
    forget_kernel(device);
    device->command++;
    device->result = 0;
    device->in_flight = 0;
}
