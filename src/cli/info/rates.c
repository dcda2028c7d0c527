/* How fast a job read and wrote. */
#include "base/app/alloc.h"
#include "cli/info/info.h"
#include "formats/json.h"

static const unsigned percents[] = {50, 90, 99};

/* Bytes a second; 0 if it cannot be told. */
static uint64_t rate_of(uint64_t bytes, uint64_t time)
{
    return time ? u64_of(1e9 * (double)bytes / (double)time) : 0;
}

static uint64_t rate_in_calls(const struct io_survey *survey, enum op_kind way)
{
    const uint64_t *total = survey->total.of;
    return rate_of(total[SUM_BYTES + way] - total[SUM_PIPE_BYTES + way],
                   total[SUM_TRANSFER_TIME + way]);
}

void info_print_rates_text(const struct io_survey *survey)
{
    for (unsigned way = 0; way < DIRECTIONS; way++) {
        uint64_t bytes = survey->total.of[SUM_BYTES + way];
        if (!rate_in_calls(survey, way))
            continue;
        print_line(way == OP_READ ? "Reading" : "Writing",
                   "%s/s over the run; %s/s within the calls%s",
                   size_text(rate_of(bytes, survey->duration)).text,
                   size_text(rate_in_calls(survey, way)).text,
                   survey->is_added_up ? ", their time added over threads and processes" : "");
        if (latencies_percentile(&survey->latencies, way, 100))
            print_line(
                "", "of the timed calls, half took up to %s, 90%% up to %s, 99%% up to %s",
                duration_text(latencies_percentile(&survey->latencies, way, percents[0])).text,
                duration_text(latencies_percentile(&survey->latencies, way, percents[1])).text,
                duration_text(latencies_percentile(&survey->latencies, way, percents[2])).text);
    }
}

void info_print_rates_json(const struct io_survey *survey)
{
    static const char *const keys[] = {"latency_p50_ns", "latency_p90_ns", "latency_p99_ns"};
    for (unsigned way = 0; way < DIRECTIONS; way++) {
        bool is_timed = latencies_percentile(&survey->latencies, way, 100);
        json_begin_object(way == OP_READ ? "reading" : "writing");
        json_count_if("bytes_per_second", survey->duration,
                      rate_of(survey->total.of[SUM_BYTES + way], survey->duration));
        json_count_if("bytes_per_second_in_calls", rate_in_calls(survey, way),
                      rate_in_calls(survey, way));
        for (size_t i = 0; i < COUNT_OF(percents); i++)
            json_count_if(keys[i], is_timed,
                          latencies_percentile(&survey->latencies, way, percents[i]));
        json_end_object();
    }
}
