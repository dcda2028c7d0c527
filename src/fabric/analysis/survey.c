#include "fabric/analysis/survey.h"

#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/text/text.h"
#include "fabric/flow/flow.h"
#include "fabric/read/outcome.h"
#include "fabric/read/reader.h"

#include <inttypes.h>
#include <stdlib.h>

/* A design may be in another stream than its invocations, and each kind of chunk in a lane of its
 * own. */
enum pass {
    DESIGNS,
    STARTS,
    THE_REST,
};

struct surveying {
    struct fabric_survey *survey;
    struct idmap mapped_by_checksum, runs_by_key;
    struct bytes content;
};

static struct cursor plain_part(struct surveying *work, const struct chunk *chunk)
{
    bool is_read = recording_load_plain(work->survey->recording, chunk, &work->content);
    return cursor_over(work->content.data, is_read ? work->content.size : 0);
}

static void read_design(struct surveying *work, const struct chunk *chunk)
{
    struct fabric_survey *survey = work->survey;
    struct cursor plain = plain_part(work, chunk), body;
    uint64_t checksum = cursor_uint(&plain, sizeof checksum);
    if (idmap_get(&work->mapped_by_checksum, checksum) ||
        !fabric_load_body(survey->recording, chunk, &work->content, &body))
        return;
    struct mapped *mapped;
    struct error error;
    require_memory(ALLOCATE(&survey->allocations, mapped, 1));
    if (!design_decode(body, &mapped->design, &error)) {
        fabric_note_malformed(survey->recording, chunk, error.text);
        design_free(&mapped->design);
        return;
    }
    mapped->checksum = checksum;
    mapped->survey = survey;
    require_memory(ALLOCATE(&survey->allocations, mapped->flow, 1));
    require_memory(statistics_create(&mapped->sum, &mapped->design, &survey->allocations) &&
                   idmap_put(&work->mapped_by_checksum, checksum, mapped));
    *APPEND(survey->mapped, survey->mapped_count) = mapped;
}

static void read_start(struct surveying *work, const struct stream *stream,
                       const struct chunk *chunk, uint64_t key)
{
    struct fabric_survey *survey = work->survey;
    struct fabric_run *run;
    struct cursor body;
    require_memory(ALLOCATE(&survey->allocations, run, 1));
    if (!fabric_load_body(survey->recording, chunk, &work->content, &body))
        return;
    if (!run_start_decode(&body, &run->start, &survey->allocations) ||
        !(run->mapped = idmap_get(&work->mapped_by_checksum, run->start.design))) {
        fabric_note_malformed(survey->recording, chunk, "an invocation of no known design");
        return;
    }
    run->number = survey->run_count;
    run->stream = stream;
    run->outcome = NO_OUTCOME;
    *APPEND(survey->runs, survey->run_count) = run;
    require_memory(idmap_put(&work->runs_by_key, key, run));
}

static void read_runs(struct surveying *work, const struct stream *stream, enum pass pass)
{
    for (const struct chunk *chunk = stream->chunks; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        uint16_t kind = chunk->header.kind;
        if (pass == DESIGNS && kind == CHUNK_FABRIC_DESIGN)
            read_design(work, chunk);
        if (pass == DESIGNS ||
            (pass == STARTS ? kind != CHUNK_FABRIC_START
                            : kind < CHUNK_FABRIC_BLOCK || kind > CHUNK_FABRIC_BEATS))
            continue;
        struct cursor plain = plain_part(work, chunk);
        uint64_t key = cursor_varint(&plain) + stream->id;
        struct fabric_run *run = idmap_get(&work->runs_by_key, key);
        if (kind == CHUNK_FABRIC_START) {
            read_start(work, stream, chunk, key);
        } else if (run && kind == CHUNK_FABRIC_OUTCOME) {
            run->outcome_chunk = chunk;
        } else if (run && kind == CHUNK_FABRIC_TOKENS) {
            *APPEND(run->token_chunks, run->token_chunk_count) = chunk;
        } else if (run && kind == CHUNK_FABRIC_BEATS) {
            *APPEND(run->beat_chunks, run->beat_chunk_count) = chunk;
        } else if (run) {
            struct block_place *place = APPEND(run->blocks, run->block_count);
            place->chunk = chunk;
            place->lowest = cursor_varint(&plain);
            place->highest = cursor_varint(&plain);
        }
    }
}

static void add_to_sums(const struct fabric_run *run, const struct statistics *statistics)
{
    struct mapped *mapped = run->mapped;
    statistics_add(&mapped->sum, statistics);
    mapped->run_count++;
    mapped->broken_count += run->outcome.ending == RUN_DEADLOCKED ||
                            run->outcome.ending == RUN_FAULTED || is_hang(&run->outcome);
    mapped->lacks |= run->outcome.lacks;
}

static void add_run(struct fabric_survey *survey, struct fabric_run *run)
{
    struct allocations allocations = {0};
    struct statistics statistics;
    fabric_read_outcome(survey->recording, run, &run->outcome, &statistics, &allocations,
                        &survey->allocations);
    run->cycles = statistics.cycles;
    run->event_count = statistics_event_count(&statistics);
    struct mapped *mapped = run->mapped;
    add_to_sums(run, &statistics);
    mapped->total_cycles += total_cycles(&run->start, run->cycles);
    mapped->config_cycles += run->start.config_cycles;
    mapped->is_sampled =
        mapped->design.count.channels > 0 && (strcmp(run->start.producer, WAVEFORM_PRODUCER) == 0 ||
                                              strcmp(run->start.producer, LIBRARY_PRODUCER) == 0 ||
                                              strcmp(run->start.producer, PORT_DUMP_PRODUCER) == 0);
    allocations_free(&allocations);
}

/* Threads start their invocations in any order, but frames have one. */
static int by_stream_and_frame(const void *left, const void *right)
{
    const struct fabric_run *a = *(struct fabric_run *const *)left,
                            *b = *(struct fabric_run *const *)right;
    const uint64_t keys[][2] = {{(uintptr_t)a->stream, (uintptr_t)b->stream},
                                {a->start.frame, b->start.frame},
                                {a->start.run, b->start.run},
                                {a->start.frame ? 0 : a->number, a->start.frame ? 0 : b->number}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

const struct fabric_run *fabric_run_of(const struct fabric_survey *survey,
                                       const struct stream *stream, uint64_t frame, uint64_t run)
{
    const struct fabric_run *wanted =
        &(struct fabric_run){.stream = stream, .start = {.frame = frame + 1, run}};
    struct fabric_run **found =
        survey->run_count
            ? bsearch(&wanted, survey->runs, survey->run_count, sizeof(void *), by_stream_and_frame)
            : NULL;
    return found ? *found : NULL;
}

void fabric_survey(struct fabric_survey *survey, struct recording *recording)
{
    *survey = (struct fabric_survey){.recording = recording, .window = ALL_CYCLES};
    struct surveying work = {.survey = survey};
    for (enum pass pass = DESIGNS; pass <= THE_REST; pass++)
        for (size_t i = 0; i < recording->stream_count; i++)
            read_runs(&work, &recording->streams[i], pass);
    if (survey->run_count)
        qsort(survey->runs, survey->run_count, sizeof(void *), by_stream_and_frame);
    for (size_t i = 0; i < survey->run_count; i++) {
        survey->runs[i]->number = i;
        add_run(survey, survey->runs[i]);
    }
    require_memory(!survey->allocations.failed);
    idmap_free(&work.mapped_by_checksum);
    idmap_free(&work.runs_by_key);
    bytes_free(&work.content);
}

static void free_run(struct fabric_run *run)
{
    free(run->blocks);
    free(run->token_chunks);
    free(run->beat_chunks);
}

static void clear_sums(struct fabric_survey *survey)
{
    for (size_t i = 0; i < survey->mapped_count; i++) {
        struct mapped *mapped = survey->mapped[i];
        flow_free(mapped->flow);
        *mapped = (struct mapped){mapped->design, mapped->checksum,
                                  .is_sampled = mapped->is_sampled, survey, mapped->flow};
        require_memory(statistics_create(&mapped->sum, &mapped->design, &survey->allocations));
    }
}

void fabric_survey_narrow(struct fabric_survey *survey, bool by_frame, uint64_t number)
{
    clear_sums(survey);
    size_t count = survey->run_count;
    survey->run_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct fabric_run *run = survey->runs[i];
        if (by_frame ? run->has_frame && run->frame == number : run->number == number)
            add_run(survey, survey->runs[survey->run_count++] = run);
        else
            free_run(run);
    }
}

static void keep_violations(struct run_outcome *outcome, struct range window)
{
    size_t count = outcome->violations_listed;
    outcome->violations_listed = 0;
    memset(outcome->violation_counts, 0, sizeof outcome->violation_counts);
    for (size_t i = 0; i < count; i++) {
        struct violation violation = outcome->violations[i];
        if (violation.cycle < window.start || violation.cycle >= window.end)
            continue;
        outcome->violations[outcome->violations_listed++] = violation;
        outcome->violation_counts[violation.kind]++;
    }
}

static void add_window(struct fabric_survey *survey, struct fabric_run *run)
{
    struct mapped *mapped = run->mapped;
    struct range window = range_overlap(survey->window, (struct range){0, run->cycles});
    keep_violations(&run->outcome, window);
    if (window.end < run->cycles || range_is_empty(window)) {
        run->outcome.ending = RUN_COMPLETED;
        run->outcome.message = "";
    }
    if (range_is_empty(window))
        return;
    struct allocations allocations = {0};
    struct statistics statistics;
    require_memory(statistics_create(&statistics, &mapped->design, &allocations));
    count_stored(survey->recording, run, window, &statistics);
    statistics.cycles = range_size(window);
    add_to_sums(run, &statistics);
    mapped->total_cycles += statistics.cycles;
    allocations_free(&allocations);
}

bool fabric_survey_window(struct fabric_survey *survey, struct range window, struct error *error)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct fabric_run *run = survey->runs[i];
        struct filter stored = run->start.filter;
        longest = max_u64(longest, run->cycles);
        if (stored.first <= window.start && stored.last >= min_u64(window.end, run->cycles) - 1)
            stored.first = 0, stored.last = UINT64_MAX;
        if (!filter_keeps_all(&stored))
            return fail(error, "not all the events of that window were stored");
    }
    if (window.start >= longest)
        return fail(error, "the window starts after the last of its %s",
                    count_text(longest, "cycle").text);
    survey->window = window;
    clear_sums(survey);
    for (size_t i = 0; i < survey->run_count; i++)
        add_window(survey, survey->runs[i]);
    return true;
}

void fabric_survey_free(struct fabric_survey *survey)
{
    for (size_t i = 0; i < survey->run_count; i++)
        free_run(survey->runs[i]);
    for (size_t i = 0; i < survey->mapped_count; i++) {
        flow_free(survey->mapped[i]->flow);
        design_free(&survey->mapped[i]->design);
    }
    free(survey->runs);
    free(survey->mapped);
    allocations_free(&survey->allocations);
}
