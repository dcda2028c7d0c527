/* A process for each kernel, and in it a track for each node, with a slice for each stretch of
 * cycles in one state. */
#include "base/app/alloc.h"
#include "fabric/read/reader.h"
#include "formats/json.h"
#include "formats/perfetto/perfetto.h"

#include <stdlib.h>

struct stretch {
    struct range time;
    enum cycle_kind kind;
    uint64_t track;
};

struct drawing {
    struct perfetto *trace;
    const struct design *design;
    struct perfetto_place invocations;
    struct stretch *stretches; /* the latest of each element */
    uint64_t end;
};

static void flush(const struct drawing *work, const struct stretch *stretch)
{
    if (range_is_empty(stretch->time))
        return;
    perfetto_open_slice((struct perfetto_place){work->invocations.process, stretch->track},
                        stretch->time, "cycle", cycle_kind_names[stretch->kind]);
    json_end_object();
}

static void extend(struct drawing *work, const struct cycle_event *event, uint64_t time)
{
    struct stretch *stretch = &work->stretches[event->element];
    if (!stretch->track) {
        stretch->track = ++work->trace->track_count;
        perfetto_name((struct perfetto_place){work->invocations.process, stretch->track},
                      work->design->elements[event->element].name);
    } else if (time < stretch->time.end) {
        return; /* a switch's second route in one cycle */
    }
    if (stretch->kind != event->kind || stretch->time.end != time) {
        flush(work, stretch);
        stretch->kind = event->kind;
        stretch->time.start = time;
    }
    stretch->time.end = time + 1;
}

static void draw_run(struct drawing *work, const struct fabric_run *run, uint64_t start,
                     const struct filter *filter)
{
    work->end = start + run->cycles;
    perfetto_open_slice(work->invocations, (struct range){start, work->end}, "invocation",
                        work->design->kernel);
    json_begin_object("args");
    json_count("invocation", run->number);
    json_count_if("frame", run->has_frame, run->frame);
    json_text("ending", run_ending_names[run->outcome.ending]);
    json_end_object();
    json_end_object();
    struct cycle_reader reader;
    for (cycle_reader_open(&reader, work->trace->fabric->recording, run, filter);
         cycle_reader_next(&reader);)
        for (const struct cycle_event *event = reader.events; event < reader.events + reader.count;
             event++)
            if (event->kind <= CONFIG_WRITE && event->element != NO_INDEX)
                extend(work, event, start + event->cycle);
    cycle_reader_close(&reader);
}

static void draw_kernel(struct perfetto *trace, const struct mapped *mapped,
                        const struct filter *filter)
{
    const struct fabric_survey *survey = trace->fabric;
    uint32_t count = mapped->design.count.elements;
    struct drawing work = {trace,
                           &mapped->design,
                           {trace->track_count + 1, trace->track_count + 2},
                           .stretches = xcalloc(count, sizeof *work.stretches)};
    trace->track_count += 2;
    char *name = xformat("fabric: %s (1 cycle = 1 ns)", mapped->design.kernel);
    perfetto_name((struct perfetto_place){work.invocations.process, 0}, name);
    perfetto_name(work.invocations, "invocations");
    free(name);
    for (size_t i = 0; i < survey->run_count; i++)
        if (survey->runs[i]->mapped == mapped)
            draw_run(&work, survey->runs[i], max_u64(work.end, trace->run_starts[i]), filter);
    for (uint32_t e = 0; e < count; e++)
        flush(&work, &work.stretches[e]);
    free(work.stretches);
}

void perfetto_add_cycles(struct perfetto *trace, const struct filter *filter)
{
    for (size_t i = 0; i < trace->fabric->mapped_count; i++)
        if (trace->fabric->mapped[i]->run_count)
            draw_kernel(trace, trace->fabric->mapped[i], filter);
}
