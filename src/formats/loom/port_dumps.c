/* What `--trace-port-dump` writes: a file for each port of a module, numbered through its inputs
 * and then its outputs, with a line for each cycle. The numbers are hexadecimal.
 *
 *   // cycle valid ready data tag transferred
 *   00000007 1 1 000000000000002a 0000 1 */
#include "formats/loom/loom.h"

#include "base/app/alloc.h"
#include "base/app/files/overwrite.h"
#include "base/limits.h"
#include "base/text/text_file.h"
#include "fabric/trace/sampler.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_LINE = 256,
};

enum column {
    CYCLE,
    IS_VALID,
    IS_READY,
    DATA,
    TAG,
    IS_TRANSFERRED,
    COLUMNS,
};

struct port {
    char *path;
    size_t module_end; /* in the path */
    enum side side;
    uint64_t number;
    FILE *stream;
    uint64_t line, values[COLUMNS];
};

struct ports {
    struct port *all;
    size_t count;
};

static bool parse_name(const char *path, struct port *port)
{
    size_t length = strlen(path), ending = strlen(PORT_DUMP_ENDING);
    if (length < ending || strcmp(path + length - ending, PORT_DUMP_ENDING) != 0)
        return false;
    const char *start = memrchr(path, '_', length - ending);
    if (!start || start < basename(path))
        return false;
    port->module_end = (size_t)(start - path);
    port->side = strncmp(start, "_in", 3) == 0 ? INPUTS : OUTPUTS;
    if (port->side == OUTPUTS && strncmp(start, "_out", 4) != 0)
        return false;
    char *end;
    const char *digits = start + (port->side == INPUTS ? 3 : 4);
    port->number = strtoull(digits, &end, 10);
    return end > digits && end == path + length - ending;
}

static int by_number(const void *left, const void *right)
{
    const struct port *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number) ?: strcmp(a->path, b->path);
}

static struct ports find_ports(const char *path)
{
    struct ports ports = {0};
    struct port given, port = {0};
    if (!parse_name(path, &given))
        return ports;
    int folder_length = (int)(basename(path) - path);
    char *folder = xformat("%.*s.", folder_length, path);
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        port.path = xformat("%.*s%s", folder_length, path, entry->d_name);
        if (parse_name(port.path, &port) && port.module_end == given.module_end &&
            strncmp(port.path, path, given.module_end) == 0)
            *APPEND(ports.all, ports.count) = port;
        else
            free(port.path);
    }
    if (entries)
        closedir(entries);
    if (ports.count)
        qsort(ports.all, ports.count, sizeof port, by_number);
    free(folder);
    return ports;
}

static void free_ports(struct ports *ports)
{
    for (struct port *port = ports->all; port < ports->all + ports->count; port++) {
        free(port->path);
        if (port->stream)
            fclose(port->stream);
    }
    free(ports->all);
}

char *loom_first_port_dump(const char *path)
{
    struct ports ports = find_ports(path);
    char *first = ports.count ? xstrdup(ports.all->path) : NULL;
    free_ports(&ports);
    return first;
}

static bool open_ports(const struct ports *ports, struct design *design, struct error *error)
{
    if (ports->count == 0 || ports->count > MOST_PORT_DUMPS)
        return fail(error, "a module has from 1 to %d ports, not %zu", MOST_PORT_DUMPS,
                    ports->count);
    if (!design_create(design, (struct design_sizes){1, .channels = (uint32_t)ports->count}, error))
        return false;
    const char *name = basename(ports->all->path);
    design->kernel = design_add_element(design, ELEMENT_UNIT)->name =
        allocate_text(&design->allocations, "%.*s",
                      (int)(ports->all->path + ports->all->module_end - name), name);
    for (struct port *port = ports->all; port < ports->all + ports->count; port++) {
        struct channel *channel = design_add_channel(design);
        *(port->side == INPUTS ? &channel->to : &channel->from) = 0;
        channel->width = 64;
        channel->name = allocate_text(&design->allocations, "%s.%s%" PRIu64, design->kernel,
                                      port->side == INPUTS ? "in" : "out", port->number);
        overwrite_protect(port->path);
        if (!(port->stream = text_open(port->path, error)))
            return fail_in(error, "%s", port->path);
    }
    design_number_ports(design);
    return design_finish(design, error);
}

/* False at the end of the file too, and then the error is empty. */
static bool read_line(struct port *port, struct error *error)
{
    char line[LONGEST_LINE], *at = NULL;
    *error->text = 0;
    while (!at || !*at || strncmp(at, "//", 2) == 0) {
        if (!fgets(line, sizeof line, port->stream))
            return ferror(port->stream) && fail_errno(error, "%s", port->path);
        port->line++;
        at = line + strspn(line, " \t\r\n");
    }
    bool is_sound = true;
    for (enum column column = 0; column < COLUMNS; column++) {
        char *start = at + strspn(at, " \t");
        port->values[column] = strtoull(start, &at, 16);
        bool is_flag = column == IS_VALID || column == IS_READY || column == IS_TRANSFERRED;
        is_sound &= at > start && *start != '-' && at <= start + 16 &&
                    (!is_flag || port->values[column] <= 1);
    }
    return (is_sound && !at[strspn(at, " \t\r\n")]) ||
           fail(error, "%s: line %" PRIu64 " is not \"cycle valid ready data tag transferred\"",
                port->path, port->line);
}

/* Where a token forks, LOOM keeps it valid until the last way has taken it. So only `transferred`
 * tells a transfer, and a valid may fall without one. */
static struct sample sample_of(const uint64_t values[])
{
    uint8_t handshake = values[IS_TRANSFERRED] ? TRANSFER
                        : values[IS_READY]     ? READY
                                               : values[IS_VALID] * VALID;
    return (struct sample){values[DATA], handshake, .has_data = true, .may_withdraw = true};
}

/* False at the end, which has an error unless all the files end there. */
static bool read_cycle(const struct ports *ports, struct sample samples[], struct error *error)
{
    const struct port *first = ports->all, *ended = NULL;
    size_t read = 0;
    for (struct port *port = ports->all; port < ports->all + ports->count; port++) {
        if (!read_line(port, error)) {
            if (*error->text)
                return false;
            ended = port;
            continue;
        }
        read++;
        samples[port - first] = sample_of(port->values);
        if (!ended && port->values[CYCLE] != first->values[CYCLE])
            return fail(
                error, "%s: line %" PRIu64 " is of cycle %" PRIu64 ", where %s has %" PRIu64,
                port->path, port->line, port->values[CYCLE], first->path, first->values[CYCLE]);
    }
    return !ended ||
           (read && fail(error, "%s ends at line %" PRIu64 ", before its module's other ports",
                         ended->path, ended->line));
}

/* LOOM counts each invocation's cycles anew. */
static bool add_cycles(const struct ports *ports, struct sampler *sampler, struct messages *damage,
                       struct error *error)
{
    struct sample *samples = xcalloc(ports->count, sizeof *samples);
    const struct port *first = ports->all;
    struct error why;
    bool ok = true;
    while (ok && read_cycle(ports, samples, &why)) {
        uint64_t cycle = first->values[CYCLE];
        if (sampler->is_running && cycle > sampler->latest_tick + 1) {
            error_set(&why, "%s: line %" PRIu64 " leaves out cycles after %" PRIu64, first->path,
                      first->line, sampler->latest_tick);
            break;
        }
        ok = (cycle > sampler->latest_tick || sampler_end_run(sampler, RUN_COMPLETED, "", error)) &&
             sampler_add_cycle(sampler, cycle, samples, NULL, error);
    }
    free(samples);
    if (ok && !sampler->is_running)
        return *why.text ? fail(error, "%s", why.text)
                         : fail(error,
                                "%s has no cycles: LOOM writes none unless its simulator calls the "
                                "cycle callback",
                                first->path);
    if (ok && *why.text)
        messages_add(damage, "%s; the cycles before are kept", why.text);
    return ok && sampler_end_run(sampler, *why.text ? RUN_STOPPED : RUN_COMPLETED,
                                 *why.text ? "the dump is damaged" : "", error);
}

bool loom_import_port_dumps(const char *path, struct trace_sink sink, struct messages *damage,
                            struct error *error)
{
    struct ports ports = find_ports(path);
    struct design design = {0};
    struct sampler sampler = {0};
    struct run_start start = RUN_START(PORT_DUMP_PRODUCER);
    start.source = path;
    bool ok = open_ports(&ports, &design, error) &&
              sampler_open(&sampler, sink, &design, start, error) &&
              add_cycles(&ports, &sampler, damage, error);
    sampler_free(&sampler);
    design_free(&design);
    free_ports(&ports);
    return ok;
}
