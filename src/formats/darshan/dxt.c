#include "formats/darshan/dxt.h"

#include "formats/darshan/layout.h"

enum {
    SEGMENTS_AT_ONCE = 1024,
};

const struct dxt_module dxt_modules[DXT_MODULES] = {{MODULE_DXT_POSIX, MODULE_POSIX, 1, 2},
                                                    {MODULE_DXT_MPIIO, MODULE_MPIIO, 2, 3}};

struct dxt_reading {
    const struct log *log;
    const struct transfer_observer *observer;
    struct region region;
    bool has_offsets, has_threads;
    size_t segment_size;
};

const struct dxt_module *dxt_module_in(const struct log *log, unsigned id)
{
    for (const struct dxt_module *module = dxt_modules; module < dxt_modules + DXT_MODULES;
         module++)
        if (module->id == id && log->versions[id] >= 1 &&
            log->versions[id] <= module->first_with_threads)
            return module;
    return NULL;
}

static void read_segments(struct dxt_reading *reading, enum op_kind kind, uint64_t count)
{
    const struct log *log = reading->log;
    for (uint64_t index = 0; index < count;) {
        uint64_t batch = min_u64(count - index, SEGMENTS_AT_ONCE);
        const uint8_t *bytes = region_take(&reading->region, batch * reading->segment_size);
        if (!bytes)
            return;
        for (uint64_t end = index + batch; index < end; index++, bytes += reading->segment_size) {
            struct segment segment = {
                reading->has_offsets ? (int64_t)log_word(log, bytes) : -1,
                (int64_t)log_word(log, bytes + WORD),
                (union counter_value){.id = log_word(log, bytes + 2 * WORD)}.real,
                (union counter_value){.id = log_word(log, bytes + 3 * WORD)}.real,
                reading->has_threads ? log_word(log, bytes + 4 * WORD) : 0,
                false};
            reading->observer->take(kind, index, &segment, reading->observer->context);
        }
    }
}

/* False at the end of the run, or of what makes sense in it. */
static bool read_group(struct dxt_reading *reading, struct io_job *job, const struct module *module)
{
    const struct log *log = reading->log;
    struct region *region = &reading->region;
    const uint8_t *head = region_peek(region, DXT_HEAD_SIZE);
    if (!head)
        return false;
    char host[LOG_HOST_SIZE + 1] = "";
    memcpy(host, head + 3 * WORD, LOG_HOST_SIZE);
    int64_t rank = (int64_t)log_word(log, head + WORD);
    uint64_t writes = log_word(log, head + DXT_HEAD_SIZE - 2 * WORD),
             reads = log_word(log, head + DXT_HEAD_SIZE - WORD);
    uint64_t present = (region->left - DXT_HEAD_SIZE) / reading->segment_size;
    bool is_whole = fits_within(writes, reads, present);
    if (!is_plausible_rank(rank) || (!is_whole && !region->is_damaged))
        return false;
    writes = min_u64(writes, present);
    reads = min_u64(reads, present - writes);
    struct transfer_group group = {module,
                                   io_job_file_with(job, log_word(log, head), NULL, 0),
                                   rank,
                                   host,
                                   {[OP_READ] = reads, [OP_WRITE] = writes}};
    region_take(region, DXT_HEAD_SIZE);
    reading->observer->begin(&group, reading->observer->context);
    read_segments(reading, OP_WRITE, writes);
    read_segments(reading, OP_READ, reads);
    return is_whole;
}

bool dxt_each_transfer(struct io_job *job, const struct transfer_observer *observer,
                       struct error *error)
{
    (void)error;
    const struct log *log = job->input;
    for (const struct dxt_module *module = dxt_modules; module < dxt_modules + DXT_MODULES;
         module++) {
        if (range_is_empty(log->modules[module->id]) || !dxt_module_in(log, module->id) ||
            !io_job_selects_module(job, module_with_id(module->traced)))
            continue;
        unsigned version = log->versions[module->id];
        struct dxt_reading reading = {log, observer,
                                      .has_offsets = version >= module->first_with_offsets,
                                      .has_threads = version >= module->first_with_threads};
        reading.segment_size = (4 + (size_t)reading.has_threads) * WORD;
        char scratch[16];
        region_open(&reading.region, log, log->modules[module->id],
                    log_module_name(module->id, scratch));
        while (region_next_run(&reading.region)) {
            while (read_group(&reading, job, module_with_id(module->traced)))
                continue;
            region_abandon(&reading.region, reading.region.left);
        }
        region_close(&reading.region);
    }
    return true;
}
