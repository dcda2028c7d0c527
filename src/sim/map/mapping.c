/* Settles what the mesh leaves open, and tries larger ones until the kernel is routed. */
#include "sim/map/mapping.h"

#include "base/range.h"
#include "base/text/text.h"
#include "sim/map/layout.h"
#include "sim/map/netlist.h"

#include <inttypes.h>

enum {
    FIRST_TRACKS = 4,
    LEAST_FITTED_DEPTH = 4,
    ENLARGEMENTS = 3,
};

struct needs {
    uint32_t of[PORT_KINDS + 1]; /* ports of each kind, then processing elements */
};

static struct needs needs_of(const struct kernel *kernel, const struct mesh *mesh)
{
    struct needs needs = {0};
    for (unsigned i = 0; i < kernel->node_count; i++)
        needs.of[port_kind_of(&kernel->nodes[i])] += is_placed(mesh, &kernel->nodes[i]);
    return needs;
}

static bool check_room(const struct mesh *mesh, const struct needs *needs, struct error *error)
{
    const struct {
        const char *name;
        uint32_t needed, present;
    } resources[] = {
        {"processing elements", needs->of[PORT_KINDS], tile_count(mesh)},
        {"stream ports", needs->of[STREAM_PORT], mesh->ports[STREAM_PORT].count ?: UINT32_MAX},
        {"memory ports", needs->of[MEMORY_PORT], mesh->ports[MEMORY_PORT].count ?: UINT32_MAX},
        {"places for ports around the mesh", needs->of[STREAM_PORT] + needs->of[MEMORY_PORT],
         port_count(mesh)},
    };
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (resources[i].needed > resources[i].present)
            return fail(error,
                        "out of %s: the kernel needs %" PRIu32 ", and the fabric of %" PRIu32
                        " x %" PRIu32 " has %" PRIu32,
                        resources[i].name, resources[i].needed, mesh->rows, mesh->columns,
                        resources[i].present);
    return true;
}

/* Adds a row or a column, whichever is fewer and left open. */
static bool enlarge(struct mesh *mesh, const struct mesh *given)
{
    bool may_add_row = !given->rows && mesh->rows < LARGEST_MESH;
    bool may_add_column = !given->columns && mesh->columns < LARGEST_MESH;
    if (may_add_column && (!may_add_row || mesh->columns <= mesh->rows))
        mesh->columns++;
    else
        mesh->rows += may_add_row;
    return may_add_row || may_add_column;
}

static bool place_and_route(struct layout *layout, const struct mesh *given, struct error *error)
{
    struct mesh *mesh = &layout->mesh;
    for (unsigned attempt = 0;; attempt++) {
        bool is_congested = layout_place(layout, error);
        for (mesh->tracks = given->tracks ?: FIRST_TRACKS; is_congested; mesh->tracks *= 2) {
            if (layout_route(layout, &is_congested, error))
                return true;
            if (given->tracks || mesh->tracks == MOST_TRACKS)
                break;
        }
        uint32_t tiles = tile_count(mesh);
        while (is_congested && attempt < ENLARGEMENTS && tile_count(mesh) < 2 * tiles &&
               enlarge(mesh, given))
            continue;
        if (tile_count(mesh) == tiles)
            return false;
    }
}

static int64_t arrival_by(const struct layout *layout, const int64_t starts[],
                          const struct wire *wire)
{
    const struct node *from = &layout->kernel->nodes[wire->from];
    /* A carried token is the one before; each switch takes a cycle, and so does the FIFO. */
    return starts[wire->from] + latency_of(&layout->mesh, from) - is_delay(from->operation) +
           layout->hops[wire->last_hop].depth + 2;
}

/* With a token a cycle, a FIFO holds one for each cycle that its operand is earlier than the last.
 */
static bool fit_fifos(struct layout *layout, struct error *error)
{
    const struct kernel *kernel = layout->kernel;
    int64_t *starts, slack = 0;
    const struct wire **into;
    ALLOCATE(&layout->allocations, starts, kernel->node_count);
    into =
        allocate(&layout->allocations, (size_t)kernel->node_count * MAX_OPERANDS, sizeof(void *));
    if (!allocations_check(&layout->allocations, error))
        return false;
    for (const struct wire *wire = layout->wires; wire < layout->wires + layout->wire_count; wire++)
        into[wire->to * MAX_OPERANDS + wire->operand] = wire->closes_loop ? NULL : wire;
    for (uint32_t i = 0; i < kernel->node_count; i++) {
        uint32_t node = layout->order[i];
        int64_t earliest = INT64_MAX;
        for (unsigned k = 0; k < MAX_OPERANDS; k++) {
            if (!into[node * MAX_OPERANDS + k])
                continue;
            int64_t arrival = arrival_by(layout, starts, into[node * MAX_OPERANDS + k]);
            starts[node] = arrival > starts[node] ? arrival : starts[node];
            earliest = arrival < earliest ? arrival : earliest;
        }
        slack = starts[node] - earliest > slack ? starts[node] - earliest : slack;
    }
    uint64_t depth = max_u64((uint64_t)slack + HOP_CAPACITY, kernel_spare_tokens(kernel));
    layout->mesh.fifo_depth = (uint32_t)min_u64(max_u64(depth, LEAST_FITTED_DEPTH), DEEPEST_FIFO);
    return true;
}

void set_fifo_depth(struct design *design, struct element *fifo, uint32_t depth)
{
    fifo->depth = design->channels[fifo->channels[OUTPUTS][0]].capacity = depth;
}

struct element *fifo_called(const struct design *design, const char *name)
{
    uint64_t number = UINT64_MAX;
    bool is_number = parse_count(name, &number);
    for (struct element *e = design->elements; e < design->elements + design->count.elements; e++)
        if (e->kind == ELEMENT_FIFO && (is_number ? e->id == number : strcmp(e->name, name) == 0))
            return e;
    return NULL;
}

bool mapping_apply_settings(struct mapping *mapping, struct error *error)
{
    struct design *design = &mapping->design;
    for (size_t i = 0; i < named_count(&mapping->mesh); i++) {
        const struct named_setting *named = named_at(&mapping->mesh, i);
        struct element *fifo = named->is_latency ? NULL : fifo_called(design, named->name);
        if (fifo && named->value)
            set_fifo_depth(design, fifo, named->value);
    }
    struct bytes settings = {0};
    mesh_describe(&mapping->mesh, &settings);
    design->allocations.failed |= settings.failed;
    design->settings =
        allocate_text(&design->allocations, "%s", settings.failed ? "" : (char *)settings.data);
    bytes_free(&settings);
    return allocations_check(&design->allocations, error);
}

bool map_kernel(const struct kernel *kernel, const struct mesh *mesh, struct mapping *mapping,
                struct error *error)
{
    struct layout layout = {kernel, .mesh = *mesh};
    struct needs needs = needs_of(kernel, mesh);
    struct mesh *fitted = &layout.mesh;
    fitted->rows = mesh->rows ?: 1;
    fitted->columns = mesh->columns ?: 1;
    while ((tile_count(fitted) < needs.of[PORT_KINDS] ||
            port_count(fitted) < needs.of[STREAM_PORT] + needs.of[MEMORY_PORT]) &&
           enlarge(fitted, mesh))
        continue;
    *mapping = (struct mapping){0};
    bool ok = mesh_check_latencies(mesh, kernel, error) && check_room(fitted, &needs, error) &&
              layout_wire(&layout, error) && place_and_route(&layout, mesh, error) &&
              (mesh->fifo_depth || fit_fifos(&layout, error)) &&
              netlist_build(&layout, &mapping->design, error);
    mapping->mesh = *fitted;
    allocations_free(&layout.allocations);
    return ok && mapping_apply_settings(mapping, error);
}
