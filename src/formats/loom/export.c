#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "base/text/digits.h"
#include "fabric/analysis/missing.h"
#include "fabric/read/outcome.h"
#include "fabric/read/reader.h"
#include "formats/loom/events.h"
#include "formats/loom/loom.h"

#include <inttypes.h>
#include <stdlib.h>
#include <yajl/yajl_gen.h>

static void print_piece(void *stream, const char *text, size_t size)
{
    fwrite_unlocked(text, 1, size, stream);
}

/* LOOM puts each row on a line, which a generator of whole documents would not. */
static void print_text(FILE *stream, const char *key, const char *text, const char *after)
{
    char *valid = valid_utf8(text);
    yajl_gen generator = yajl_gen_alloc(NULL);
    require_memory(generator);
    yajl_gen_config(generator, yajl_gen_print_callback, print_piece, stream);
    fprintf(stream, "\"%s\": ", key);
    yajl_gen_string(generator, (const unsigned char *)valid, strlen(valid));
    fputs(after, stream);
    yajl_gen_free(generator);
    free(valid);
}

const char *loom_component_name(const struct element *element, bool is_imported)
{
    return element->kind == ELEMENT_INPUT                 ? "module_in"
           : element->kind == ELEMENT_OUTPUT              ? "module_out"
           : element->kind == ELEMENT_UNIT || is_imported ? element->component
                                                          : element->name;
}

static void print_module(FILE *stream, const struct element *element, bool is_imported)
{
    fprintf(stream, "  {\"hw_node_id\": %" PRIu32 ", ", element->id);
    print_text(stream, "kind", element_kind_names[element->kind], ", ");
    print_text(stream, "name", element->name, ", ");
    print_text(stream, "component_name", loom_component_name(element, is_imported), ", ");
    print_text(stream, "function_unit_name",
               is_imported                     ? element->operation
               : element->kind == ELEMENT_UNIT ? element->name
                                               : "",
               ", ");
    fprintf(stream, "\"boundary_ordinal\": %" PRId32 "}", (int32_t)element->ordinal);
}

static void print_event(FILE *stream, const struct design *design, const struct cycle_event *event)
{
    char line[400], *at = put_count(stpcpy(line, "  {\"cycle\": "), event->cycle);
    at = stpcpy(stpcpy(at, ", \"phase\": "), event->is_early ? "\"evaluate\"" : "\"commit\"");
    at = put_count(stpcpy(at, ", \"epoch_id\": "), event->stamp.epoch);
    at = put_count(stpcpy(at, ", \"invocation_id\": "), event->stamp.invocation);
    at = put_count(stpcpy(at, ", \"core_id\": "), event->stamp.core);
    at = put_count(stpcpy(at, ", \"hw_node_id\": "),
                   event->element == NO_INDEX ? 0 : design->elements[event->element].id);
    at = stpcpy(stpcpy(at, ", \"event_kind\": \""), cycle_kind_names[event->kind]);
    at = put_count(stpcpy(at, "\", \"lane\": "), event->lane);
    at = put_count(stpcpy(at, ", \"flags\": "), event->flags);
    at = put_count(stpcpy(at, ", \"arg0\": "), event->arg0);
    at = stpcpy(put_count(stpcpy(at, ", \"arg1\": "), event->arg1), "}");
    fwrite_unlocked(line, 1, (size_t)(at - line), stream);
}

static void print_header(FILE *stream, const struct fabric_run *run, const struct filter *filter)
{
    const struct stamp *stamp = &run->start.stamp;
    fputs("{\n  \"version\": 1,\n  \"trace_kind\": \"" TRACE_KIND "\",\n  ", stream);
    print_text(stream, "producer", run->start.producer, ",\n  ");
    struct bytes kept = {0};
    filter_describe(&run->start.filter, &kept);
    bytes_format(&kept, "%s", kept.size && !filter_keeps_all(filter) ? "; " : "");
    filter_describe(filter, &kept);
    require_memory(!kept.failed);
    if (kept.size || run->outcome.lacks & LACKS_SOME_EVENTS)
        print_text(stream, FILTER_KEY, (char *)kept.data, ",\n  ");
    bytes_free(&kept);
    fprintf(stream,
            "\"epoch_id\": %" PRIu64 ",\n  \"invocation_id\": %" PRIu64 ",\n  \"core_id\": %" PRIu64
            ",\n",
            stamp->epoch, stamp->invocation, stamp->core);
}

uint64_t loom_write_trace(struct recording *recording, const struct fabric_run *run,
                          const struct filter *filter, FILE *stream)
{
    const struct design *design = &run->mapped->design;
    print_header(stream, run, filter);
    fputs("  \"modules\": [", stream);
    for (uint32_t e = 0; e < design->count.elements; e++) {
        fputs(e ? ",\n" : "\n", stream);
        print_module(stream, &design->elements[e], *run->start.source);
    }
    fputs("\n  ],\n  \"events\": [", stream);
    struct cycle_reader reader;
    uint64_t count = 0;
    cycle_reader_open(&reader, recording, run, filter);
    while (!ferror(stream) && cycle_reader_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++) {
            fputs_unlocked(count++ ? ",\n" : "\n", stream);
            print_event(stream, design, &reader.events[i]);
        }
    }
    cycle_reader_close(&reader);
    fputs("\n  ]\n}\n", stream);
    return count;
}

/* A count that the trace cannot give is left out of its row. */
static void print_row(FILE *stream, const struct mapped *mapped,
                      const struct statistics *statistics, uint32_t element)
{
    static const struct {
        const char *key;
        enum count_field field;
    } columns[] = {{"active", COUNT_ACTIVE},         {"stall_in", COUNT_STALL_IN},
                   {"stall_out", COUNT_STALL_OUT},   {"tokens_in", COUNT_TOKENS_IN},
                   {"tokens_out", COUNT_TOKENS_OUT}, {"config_writes", COUNT_CONFIG_WRITES}};
    fprintf(stream, "node=%" PRIu32, mapped->design.elements[element].id);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (knows_element(mapped, element, columns[i].field))
            fprintf(stream, " %s=%" PRIu64, columns[i].key,
                    statistics->elements[element].of[columns[i].field]);
    fputc('\n', stream);
}

void loom_write_statistics(struct recording *recording, const struct fabric_run *run,
                           uint64_t event_count, FILE *stream)
{
    struct allocations allocations = {0};
    struct statistics statistics;
    fabric_run_statistics(recording, run, &statistics, &allocations);
    uint64_t ending = run->outcome.ending;
    uint32_t count = run->mapped->design.count.elements;
    fprintf(stream,
            "success: %s\ntermination: %s\ntotal_cycles: %" PRIu64 "\nconfig_cycles: %" PRIu64
            "\ntotal_config_writes: %" PRIu64 "\ntrace_event_count: %" PRIu64
            "\nperf_snapshot_count: %" PRIu32 "\nerror_message: ",
            ending == RUN_COMPLETED ? "true" : "false",
            ending == RUN_COMPLETED    ? "completed"
            : ending == RUN_OVER_LIMIT ? "timeout"
                                       : "device_error",
            total_cycles(&run->start, run->cycles), run->start.config_cycles,
            run->start.config_words, event_count, count);
    print_visible(stream, *run->outcome.message ? run->outcome.message : "<none>");
    fputs("\n\n[node_perf]\n", stream);
    for (uint32_t e = 0; e < count; e++)
        print_row(stream, run->mapped, &statistics, e);
    allocations_free(&allocations);
}
