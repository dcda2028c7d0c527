#include "fabric/analysis/baseline.h"

#include "fabric/read/outcome.h"
#include "fabric/read/reader.h"
#include "fabric/trace/trace_file.h"
#include "store/format/hash.h"

static bool copy_brackets(struct trace_writer *writer, struct recording *recording,
                          const struct fabric_run *run, struct range cycles, struct error *error)
{
    struct filter filter = writer->filter;
    struct cycle_reader reader;
    bool ok = true;
    filter.first = cycles.start;
    filter.last = cycles.end;
    for (cycle_reader_open(&reader, recording, run, &filter); ok && cycle_reader_next(&reader);)
        for (size_t i = 0; ok && i < reader.count; i++)
            ok = trace_list(writer, &reader.events[i], error);
    cycle_reader_close(&reader);
    return ok;
}

static bool write_run(struct trace_sink sink, struct recording *recording,
                      const struct fabric_run *run, struct error *error)
{
    struct run_start start = run->start;
    struct trace_writer writer;
    start.frame = start.run = 0;
    start.source = basename(start.source);
    start.filter = NO_FILTER;
    start.filter.kinds = BRACKET_KINDS;
    uint64_t working = start.first_working_cycle;
    bool ok =
        trace_begin(&writer, sink, &run->mapped->design, &start, error) &&
        copy_brackets(&writer, recording, run, (struct range){0, working}, error) &&
        copy_brackets(&writer, recording, run,
                      (struct range){max_u64(working + 2, run->cycles) - 1, UINT64_MAX}, error);
    if (ok)
        fabric_run_statistics(recording, run, &writer.statistics, &writer.allocations);
    ok = ok && trace_end(&writer, &run->outcome, error);
    trace_writer_free(&writer);
    return ok;
}

static uint64_t id_for(const struct fabric_survey *survey)
{
    uint64_t id = 0;
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct fabric_run *run = survey->runs[i];
        uint64_t facts[] = {id, run->start.design, run->cycles, run->event_count,
                            run->outcome.output_checksum};
        id = checksum_of(facts, sizeof facts);
    }
    return id | 1;
}

bool baseline_write(const struct fabric_survey *survey, FILE *stream, struct error *error)
{
    struct trace_file trace;
    bool ok = true;
    trace_file_begin_timeless(&trace, stream, id_for(survey));
    for (size_t i = 0; ok && i < survey->mapped_count; i++)
        ok = survey->mapped[i]->run_count == 0 ||
             trace_write_design(trace.sink, &survey->mapped[i]->design, &(uint64_t){0}, error);
    for (size_t i = 0; ok && i < survey->run_count; i++)
        ok = write_run(trace.sink, survey->recording, survey->runs[i], error);
    trace_file_end(&trace);
    return ok;
}
