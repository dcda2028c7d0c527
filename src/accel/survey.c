#include "accel/survey.h"

#include "accel/frame_set.h"
#include "accel/provenance.h"
#include "base/alloc.h"
#include "base/progress.h"
#include "store/hash.h"

#include <inttypes.h>
#include <stdlib.h>

/* The work in progress on one process. */
struct surveyor {
    struct accel_survey *survey;
    struct idmap *groups;
    struct walk walk;
    struct memory_map unsynced;
    struct idmap threads, addresses; /* sets: threads alive; buffers whose address is unused */
    uint64_t flight_since, idle_since;
};

uint64_t label_key(const char *label)
{
    return checksum_of(label, strlen(label));
}

void frame_group_add_time(struct frame_group *group, uint64_t time)
{
    group->min_time = group->timed_frames++ ? min_u64(group->min_time, time) : time;
    group->max_time = max_u64(group->max_time, time);
    group->total_time += time;
    quantiles_add(&group->times, time);
}

static void free_incidents(struct incidents *incidents)
{
    free(incidents->subject);
    free(incidents->detail);
    free(incidents->health);
}

/* Returns whether this is now the earliest case. */
static bool add_incident(struct incidents *incidents, uint64_t frame, const char *subject,
                         const char *detail)
{
    if (incidents->count++ && incidents->frame <= frame)
        return false;
    free_incidents(incidents);
    *incidents = (struct incidents){incidents->count, frame, xstrdup(subject),
                                    xstrdup(detail ? detail : ""), NULL};
    return true;
}

static struct frame_group *group_of(struct surveyor *surveyor, const char *label)
{
    struct accel_survey *survey = surveyor->survey;
    struct frame_group *group = idmap_get(surveyor->groups, label_key(label));
    if (group)
        return group;
    group = xcalloc(1, sizeof *group);
    group->label = xstrdup(label);
    *APPEND(survey->groups, survey->group_count) = group;
    require_memory(idmap_put(surveyor->groups, label_key(label), group));
    return group;
}

static void count_failed_frame(struct incidents *failures, const struct frame *frame)
{
    char *subject = xformat("%s: %s", frame->label, state_name(frame->state));
    if (add_incident(failures, frame->number, subject, frame->error)) {
        struct bytes health = {0};
        describe_health(cursor_over(frame->health.data, frame->health.size), &health);
        require_memory(!health.failed);
        failures->health = (char *)health.data;
    }
    free(subject);
}

static void free_flight(struct flight_entry *entry)
{
    free(entry->label);
    free(entry->buffers);
}

static void forget_flights(struct accel_survey *survey)
{
    while (survey->flights_listed > 0)
        free_flight(&survey->flights[--survey->flights_listed]);
    survey->flight_count = 0;
}

static void list_flight(struct accel_survey *survey, const struct frame *frame)
{
    size_t place = survey->flights_listed;
    survey->flight_count++;
    while (place > 0 && survey->flights[place - 1].frame > frame->number)
        place--;
    if (place == FLIGHTS_LISTED)
        return;
    if (survey->flights_listed == FLIGHTS_LISTED)
        free_flight(&survey->flights[--survey->flights_listed]);
    memmove(survey->flights + place + 1, survey->flights + place,
            (survey->flights_listed++ - place) * sizeof *survey->flights);
    struct bytes buffers = {0};
    describe_bindings(frame, &buffers);
    require_memory(!buffers.failed);
    survey->flights[place] =
        (struct flight_entry){frame->number, frame->thread, xstrdup(frame->label),
                              (char *)buffers.data, state_name(frame->state)};
}

static void list_flights_at_failure(struct surveyor *surveyor, const struct frame *failed)
{
    size_t position = 0;
    forget_flights(surveyor->survey);
    list_flight(surveyor->survey, failed);
    for (const struct object *work; (work = idmap_next(&surveyor->walk.model.objects, &position));)
        if (work->frame)
            list_flight(surveyor->survey, work->frame);
}

static void count_frame(const struct frame *frame, void *context)
{
    struct surveyor *surveyor = context;
    struct accel_survey *survey = surveyor->survey;
    struct frame_group *group = group_of(surveyor, frame->label);
    uint64_t time = frame_duration(frame);
    survey->frames++;
    survey->runs += frame->run_count;
    survey->longest_time = max_u64(survey->longest_time, time);
    group->frames++;
    if (frame->is_refused) {
        add_incident(&survey->refused_frames, frame->number, frame->label, frame->error);
    } else if (frame->state == STATE_UNFINISHED) {
        add_incident(&survey->unfinished_frames, frame->number, frame->label, frame->error);
        if (survey->failed_frames.count == 0)
            list_flight(survey, frame);
    } else if (frame->state != STATE_COMPLETED) {
        if (survey->failed_frames.count == 0)
            list_flights_at_failure(surveyor, frame);
        count_failed_frame(&survey->failed_frames, frame);
    } else if (is_timed(frame)) {
        frame_group_add_time(group, time);
        group->single_runs += frame->run_count == 1;
    }
}

static void count_calls(struct accel_survey *survey, const struct step *step)
{
    const struct event *event = &step->event;
    enum movement movement = movement_of(step);
    survey->longest_time = max_u64(survey->longest_time, event->duration);
    survey->has_times |= event->time != 0;
    if (event->kind == EVENT_BUFFER || event->kind == EVENT_USER_MEMORY) {
        survey->buffers.count += event->kind == EVENT_BUFFER;
        survey->buffers.bytes += step->other ? 0 : event->size;
    } else if (movement != MOVES_NOTHING) {
        traffic_add(movement == MOVES_UP ? &survey->uploads : &survey->downloads, event);
    } else if (event->kind == EVENT_COPY) {
        traffic_add(&survey->copies, event);
    } else if (event->kind == EVENT_WAIT && event->mode != WAIT_NOTICED) {
        traffic_add(&survey->waits, &(struct event){.duration = event->duration});
    }
}

static void count_unchanged(const struct buffer_row *row, void *context)
{
    struct accel_survey *survey = context;
    survey->lacks_contents |= !row->knows_contents;
    survey->unchanged.count += row->unchanged.count;
    survey->unchanged.bytes += row->unchanged.bytes;
    survey->unchanged.time += row->unchanged.time;
    if (row->unchanged.bytes > survey->most_unchanged.unchanged.bytes)
        survey->most_unchanged = *row;
}

static void count_threads(struct surveyor *surveyor, const struct event *event)
{
    if (!idmap_get(&surveyor->threads, event->thread)) {
        surveyor->survey->threads++;
        require_memory(idmap_put(&surveyor->threads, event->thread, surveyor));
    }
    if (event->kind == EVENT_THREAD_END)
        idmap_remove(&surveyor->threads, event->thread);
}

static void count_gap(struct accel_survey *survey, struct idle_gap gap)
{
    traffic_add(&survey->idle, &(struct event){.duration = gap.time});
    for (struct idle_gap *place = survey->longest_gaps; place < survey->longest_gaps + LONGEST_GAPS;
         place++) {
        if (gap.time > place->time) {
            struct idle_gap shorter = *place;
            *place = gap;
            gap = shorter;
        }
    }
}

static void count_flight_time(struct surveyor *surveyor, const struct step *step)
{
    uint64_t now = step->event.time + step->event.duration;
    if (surveyor->flight_since && now > surveyor->flight_since)
        surveyor->survey->flight_time += now - surveyor->flight_since;
    surveyor->idle_since *=
        step->event.kind != EVENT_SKIP; /* frames that are left out came between */
    bool is_in_flight = surveyor->walk.model.frames_in_flight > 0;
    if (step->event.kind == EVENT_START && !surveyor->flight_since && surveyor->idle_since)
        count_gap(
            surveyor->survey,
            (struct idle_gap){range_size((struct range){surveyor->idle_since, step->event.time}),
                              step->frame->number});
    if (surveyor->flight_since && !is_in_flight)
        surveyor->idle_since = max_u64(now, surveyor->flight_since);
    surveyor->flight_since = is_in_flight ? max_u64(now, surveyor->flight_since) : 0;
}

static bool find_unsynced(struct surveyor *surveyor, const struct frame *frame,
                          const struct binding *binding, struct place *place)
{
    const struct spans *spans = memory_map_of(&surveyor->unsynced, binding->memory);
    struct range rest = binding->range;
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        if (piece.value) {
            *place = place_of(frame->number, binding->run, binding->kernel, binding->argument,
                              piece.range.start - binding->range.start);
            memory_map_set(&surveyor->unsynced, binding->memory, binding->range, NULL);
            return true;
        }
    }
    return false;
}

/* A write counts once, against the first frame that starts on it. */
static void check_frame_for_unsynced(struct surveyor *surveyor, const struct frame *frame)
{
    bool is_counted = false;
    for (size_t i = 0; i < frame->binding_count; i++) {
        struct place place;
        if (!find_unsynced(surveyor, frame, &frame->bindings[i], &place) || is_counted)
            continue;
        char byte[32];
        snprintf(byte, sizeof byte, "byte %" PRIu64, place.byte);
        add_incident(&surveyor->survey->unsynced_writes, frame->number, place_text(&place).text,
                     byte);
        is_counted = true;
    }
}

static void track_unsynced(struct surveyor *surveyor, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_START)
        check_frame_for_unsynced(surveyor, step->frame);
    else if (event->kind == EVENT_WRITE && !(step->object->buffer_mode & BUFFER_IS_UNMAPPED) &&
             (cause_of(event) == DATA_CALL || cause_of(event) == DATA_SCAN))
        memory_map_set(&surveyor->unsynced, memory_of(step), step->range, &(bool){true});
    else if (event->kind == EVENT_SYNC || event->kind == EVENT_COPY)
        memory_map_set(&surveyor->unsynced, memory_of(step), step->range, NULL);
    else if (event->kind == EVENT_DESTROY)
        memory_map_forget(&surveyor->unsynced, event->object);
}

static void add_buffer_incident(struct surveyor *surveyor, struct incidents *incidents,
                                const struct event *event)
{
    const struct model *model = &surveyor->walk.model;
    char subject[96];
    snprintf(subject, sizeof subject, "bytes %" PRIu64 " to %" PRIu64 " of buffer #%" PRIu64,
             event->offset, event->offset + event->size - 1, event->object);
    add_incident(incidents, model->first_frame + max_u64(model->frame_count, 1) - 1, subject, NULL);
}

static void track_incidents(struct surveyor *surveyor, const struct step *step)
{
    struct accel_survey *survey = surveyor->survey;
    const struct event *event = &step->event;
    if (event->kind == EVENT_UNOBSERVED) {
        add_buffer_incident(surveyor, &survey->unobserved_inputs, event);
        survey->unobserved_bytes += event->size;
    } else if (event->kind == EVENT_READBACK && cause_of(event) == DATA_RACING) {
        add_buffer_incident(surveyor, &survey->racing_reads, event);
    } else if (event->kind == EVENT_FAILURE && !step->frame) {
        struct cursor texts = step->tail;
        const char *call = cursor_text(&texts);
        add_incident(&survey->failed_calls, 0, call, cursor_text(&texts));
    } else if (event->kind == EVENT_ADDRESS) {
        require_memory(idmap_put(&surveyor->addresses, event->object, surveyor));
        survey->unexplained_addresses++;
    } else if (event->kind == EVENT_SET_BUFFER && (event->mode & ARGUMENT_IS_ADDRESS)) {
        survey->unexplained_addresses -= idmap_remove(&surveyor->addresses, event->other) != NULL;
    } else if (event->kind == EVENT_DESTROY) {
        idmap_remove(&surveyor->addresses, event->object);
    }
}

static void collect_verifiable(struct provenance *provenance, const struct step *step,
                               struct frame_set *frames)
{
    struct range rest = shows_results(step) ? step->range : (struct range){0};
    for (struct result result;
         !range_is_empty(rest) && provenance_next_result(provenance, step, &rest, &result);)
        frame_set_add(frames, result.claim.frame);
    provenance_apply(provenance, step);
}

static void survey_process(struct surveyor *surveyor, struct recording *recording,
                           struct accel_process *process, enum survey_depth depth)
{
    struct accel_survey *survey = surveyor->survey;
    struct walk *walk = &surveyor->walk;
    struct provenance provenance = {0};
    struct frame_set verifiable = {0};
    struct buffer_ledger ledger = {count_unchanged, survey,
                                   .lacks_contents =
                                       buffers_mode_of(process->stream) == BUFFERS_NONE};
    if (depth == SURVEY_FULL)
        provenance_open(&provenance, recording, process);
    walk_open(walk, recording, process);
    walk->model.on_frame_over = count_frame;
    walk->model.context = surveyor;
    for (struct step step; walk_next(walk, &step);) {
        inventory_apply(&survey->inventory, process->stream, &step);
        count_calls(survey, &step);
        count_threads(surveyor, &step.event);
        count_flight_time(surveyor, &step);
        track_unsynced(surveyor, &step);
        track_incidents(surveyor, &step);
        if (depth == SURVEY_FULL)
            ledger_apply(&ledger, &walk->model, &step);
        /* A replay stops where events are lost. */
        if (depth == SURVEY_FULL && !walk->model.has_lost_events)
            collect_verifiable(&provenance, &step, &verifiable);
        if (walk->event_count % 65536 == 0)
            progress_show("reading frames", walk->next_chunk, process->stream->chunk_count);
    }
    process->frame_count = walk->model.frame_count;
    survey->verifiable_frames += verifiable.count;
    walk_close(walk);
    ledger_close(&ledger);
    frame_set_free(&verifiable);
    provenance_close(&provenance);
    memory_map_free(&surveyor->unsynced);
    idmap_free(&surveyor->threads);
    idmap_free(&surveyor->addresses);
}

static int longest_first(const void *left, const void *right)
{
    const struct frame_group *a = *(struct frame_group *const *)left;
    const struct frame_group *b = *(struct frame_group *const *)right;
    if (a->total_time != b->total_time)
        return a->total_time < b->total_time ? 1 : -1;
    return strcmp(a->label, b->label);
}

void accel_survey(struct accel_survey *survey, struct recording *recording, enum survey_depth depth)
{
    *survey = (struct accel_survey){0};
    struct idmap groups = {0};
    uint64_t next_frame = 0;
    for (size_t i = 0; i < recording->stream_count; i++) {
        if (!uses_accelerator(&recording->streams[i]))
            continue;
        struct accel_process *process = APPEND(survey->processes, survey->process_count);
        *process = (struct accel_process){&recording->streams[i], .first_frame = next_frame};
        struct surveyor surveyor = {survey, &groups, .unsynced.value_size = sizeof(bool)};
        survey_process(&surveyor, recording, process, depth);
        next_frame += process->frame_count;
    }
    progress_clear();
    for (size_t i = 0; i < survey->group_count; i++)
        quantiles_finish(&survey->groups[i]->times);
    if (survey->group_count > 0)
        qsort(survey->groups, survey->group_count, sizeof(struct frame_group *), longest_first);
    idmap_free(&groups);
}

void accel_survey_free(struct accel_survey *survey)
{
    struct incidents *all[] = {&survey->failed_frames,     &survey->refused_frames,
                               &survey->unfinished_frames, &survey->failed_calls,
                               &survey->unsynced_writes,   &survey->racing_reads,
                               &survey->unobserved_inputs};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free_incidents(all[i]);
    for (size_t i = 0; i < survey->group_count; i++) {
        free(survey->groups[i]->label);
        quantiles_free(&survey->groups[i]->times);
        free(survey->groups[i]);
    }
    forget_flights(survey);
    free(survey->groups);
    free(survey->processes);
    inventory_free(&survey->inventory);
}

const struct accel_process *process_of_frame(const struct accel_survey *survey, uint64_t frame)
{
    for (size_t i = 0; i < survey->process_count; i++)
        if (frame - survey->processes[i].first_frame < survey->processes[i].frame_count)
            return &survey->processes[i];
    return NULL;
}
