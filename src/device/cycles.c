#include "device/cycles.h"

#include "device/log.h"
#include "sim/kernel/image.h"
#include "sim/run/simulate.h"
#include "store/format/hash.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Mappings are kept for as long as the process lives, in a list with no lock that a fork could
 * leave held. Two threads may each add the same one. */
struct known_kernel {
    struct known_kernel *next;
    uint64_t key;
    struct mapping mapping;
    _Atomic uint64_t design;
    _Atomic pid_t written_by;
};

static struct known_kernel *_Atomic known_kernels;
static const struct probe_link *probe;

__attribute__((constructor)) static void find_probe(void)
{
    probe = dlsym(RTLD_DEFAULT, PROBE_LINK_NAME);
    dlerror();
}

struct run_place cycles_next_place(void)
{
    return probe ? probe->next_place() : (struct run_place){0};
}

static bool pass_to_probe(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                          size_t size, struct error *error)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    (void)context, (void)error;
    if (probe)
        probe->append(kind, cursor_over(content, size), plain_size);
    else if (!atomic_flag_test_and_set(&has_warned))
        log_complaint(&(struct error){"the cycles are kept only under `weft record`"});
    return true;
}

static const struct trace_sink sink = {pass_to_probe, NULL};

static struct known_kernel *find_or_map(const struct kernel *kernel, const struct mesh *mesh,
                                        struct error *error)
{
    struct bytes image = {0};
    image_encode(kernel, &image);
    mesh_describe(mesh, &image);
    uint64_t key = image.failed ? 0 : checksum_of(image.data, image.size);
    bytes_free(&image);
    struct known_kernel *known = known_kernels;
    while (known && known->key != key)
        known = known->next;
    if (known)
        return known;
    if (!key || !(known = calloc(1, sizeof *known))) {
        error_set(error, "out of memory");
        return NULL;
    }
    if (!map_kernel(kernel, mesh, &known->mapping, error)) {
        design_free(&known->mapping.design);
        free(known);
        return NULL;
    }
    known->key = key;
    known->next = known_kernels;
    while (!atomic_compare_exchange_weak(&known_kernels, &known->next, known))
        continue;
    return known;
}

bool cycles_run(const struct kernel *kernel, struct invocation *invocation, const struct mesh *mesh,
                struct run_place place, struct error *error)
{
    struct known_kernel *known = find_or_map(kernel, mesh, error);
    if (!known)
        return false;
    if (known->written_by != getpid()) {
        uint64_t checksum;
        if (!trace_write_design(sink, &known->mapping.design, &checksum, error))
            return false;
        known->design = checksum;
        known->written_by = getpid();
    }
    struct simulation simulation = {kernel, &known->mapping,   invocation,
                                    sink,   RUN_START("weft"), .cycle_limit = UINT64_MAX};
    simulation.start.design = known->design;
    simulation.start.frame = place.frame;
    simulation.start.run = place.run;
    return simulate(&simulation, error) &&
           (simulation.ending == RUN_COMPLETED || fail(error, "%s", simulation.why.text));
}
