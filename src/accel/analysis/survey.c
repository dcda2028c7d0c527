#include "accel/analysis/survey.h"

#include "accel/analysis/provenance.h"
#include "accel/model/frame_set.h"
#include "base/app/alloc.h"
#include "base/app/progress.h"

#include <stdlib.h>

/* The work in progress on one process. */
struct surveyor {
    struct accel_survey *survey;
    struct idmap *groups;
    struct walk walk;
    struct idmap threads; /* a set of those alive */
    struct stretch_finder stretches;
    uint64_t busy_until;
};

void frame_group_add_time(struct frame_group *group, uint64_t time)
{
    group->min_time = group->timed_frames++ ? min_u64(group->min_time, time) : time;
    group->max_time = max_u64(group->max_time, time);
    group->total_time += time;
    quantiles_add(&group->times, time);
}

static struct frame_group *group_of(struct surveyor *surveyor, const struct frame *frame)
{
    struct accel_survey *survey = surveyor->survey;
    uint64_t key = frame_key(frame);
    struct frame_group *group = idmap_get(surveyor->groups, key);
    if (group)
        return group;
    group = xcalloc(1, sizeof *group);
    *group = (struct frame_group){xstrdup(frame->label), .designs = frame->designs, key};
    *APPEND(survey->groups, survey->group_count) = group;
    require_memory(idmap_put(surveyor->groups, key, group));
    return group;
}

static void name_group(struct frame_group *group, const struct inventory *inventory)
{
    struct bytes designs = {0};
    describe_designs(inventory, &group->designs, &designs);
    group->title = designs.size ? xformat("%s (%s)", group->label, (char *)designs.data)
                                : xstrdup(group->label);
    bytes_free(&designs);
}

static bool add_incident(struct incidents *incidents, const struct frame *frame,
                         const char *subject)
{
    if (!incidents_add(incidents, frame->number, subject, frame->error))
        return false;
    incidents->designs = frame->designs;
    return true;
}

static void count_failed_frame(struct incidents *failures, const struct frame *frame)
{
    char *subject = xformat("%s: %s", frame->label, state_name(frame->state));
    if (add_incident(failures, frame, subject)) {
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
    struct frame_group *group = group_of(surveyor, frame);
    uint64_t time = frame_duration(frame);
    survey->frames++;
    survey->runs += frame->run_count;
    survey->longest_time = max_u64(survey->longest_time, time);
    group->frames++;
    if (frame->is_refused) {
        add_incident(&survey->incidents.of[REFUSED_FRAME], frame, frame->label);
    } else if (frame->state == STATE_UNFINISHED) {
        add_incident(&survey->incidents.of[UNFINISHED_FRAME], frame, frame->label);
        if (survey->incidents.of[FAILED_FRAME].count == 0)
            list_flight(survey, frame);
    } else if (frame->state != STATE_COMPLETED) {
        if (survey->incidents.of[FAILED_FRAME].count == 0)
            list_flights_at_failure(surveyor, frame);
        count_failed_frame(&survey->incidents.of[FAILED_FRAME], frame);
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

static void count_flight_time(struct surveyor *surveyor, const struct step *step)
{
    struct busy_stretch stretch;
    if (stretch_follow(&surveyor->stretches, &surveyor->walk.model, step, &stretch))
        activity_add(&surveyor->survey->activity, &surveyor->busy_until, &stretch);
}

static void collect_verifiable(struct provenance *provenance, const struct step *step)
{
    bool is_seen = shows_results(step) || is_digest(&step->event);
    struct range rest = is_seen ? step->range : (struct range){0};
    for (struct result result;
         !range_is_empty(rest) && provenance_next_result(provenance, step, &rest, &result);)
        if (!is_digest(&step->event) || provenance_gives_results(provenance, &result.claim))
            provenance_verify(provenance, result.claim.frame);
    provenance_apply(provenance, step);
}

static void survey_process(struct surveyor *surveyor, struct recording *recording,
                           struct accel_process *process, enum survey_depth depth)
{
    struct accel_survey *survey = surveyor->survey;
    struct walk *walk = &surveyor->walk;
    struct provenance provenance = {0};
    struct buffer_ledger ledger = {count_unchanged, survey,
                                   .lacks_contents =
                                       buffers_mode_of(process->stream) == BUFFERS_NONE};
    if (depth == SURVEY_FULL)
        provenance_open(&provenance, recording, process);
    walk_open(walk, recording, process);
    struct incident_finder finder;
    incident_finder_open(&finder, &survey->incidents, walk,
                         depth == SURVEY_FULL ? &provenance : NULL);
    walk->model.on_frame_over = count_frame;
    walk->model.context = surveyor;
    for (struct step step; walk_next(walk, &step);) {
        inventory_apply(&survey->inventory, process->stream, &walk->model, &step);
        count_calls(survey, &step);
        count_threads(surveyor, &step.event);
        count_flight_time(surveyor, &step);
        incident_finder_follow(&finder, &step);
        if (depth == SURVEY_FULL)
            ledger_apply(&ledger, &walk->model, &step);
        /* A replay stops where events are lost. */
        if (depth == SURVEY_FULL && !walk->model.has_lost_events)
            collect_verifiable(&provenance, &step);
        if (walk->event_count % 65536 == 0)
            progress_show("reading frames", walk->next_chunk, process->stream->chunk_count);
    }
    count_flight_time(surveyor, NULL);
    process->frame_count = walk->model.frame_count;
    survey->verifiable_frames += provenance.verified.count;
    walk_close(walk);
    ledger_close(&ledger);
    provenance_close(&provenance);
    incident_finder_close(&finder);
    idmap_free(&surveyor->threads);
}

static int longest_first(const void *left, const void *right)
{
    const struct frame_group *a = *(struct frame_group *const *)left;
    const struct frame_group *b = *(struct frame_group *const *)right;
    if (a->total_time != b->total_time)
        return a->total_time < b->total_time ? 1 : -1;
    return strcmp(a->title, b->title);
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
        struct surveyor surveyor = {survey, .groups = &groups};
        survey_process(&surveyor, recording, process, depth);
        next_frame += process->frame_count;
    }
    survey->activity.hosts = survey->process_count;
    if (survey->process_count > 1)
        activity_merge(&survey->activity, recording, survey->processes, survey->process_count);
    progress_clear();
    for (size_t i = 0; i < survey->group_count; i++) {
        quantiles_finish(&survey->groups[i]->times);
        name_group(survey->groups[i], &survey->inventory);
    }
    if (survey->group_count > 0)
        qsort(survey->groups, survey->group_count, sizeof(struct frame_group *), longest_first);
    idmap_free(&groups);
}

void accel_survey_free(struct accel_survey *survey)
{
    incident_log_free(&survey->incidents);
    for (size_t i = 0; i < survey->group_count; i++) {
        free(survey->groups[i]->label);
        free(survey->groups[i]->title);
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
