#include "accel/analysis/audit.h"

#include "accel/model/rules.h"
#include "store/read/blob_reader.h"
#include "store/read/stream.h"

static bool lacks_data(const struct blob_reader *blobs, const struct step *step)
{
    struct blob blob = {step->tail, has_blob(&step->event) ? step->event.size : 0};
    for (struct block block; blob_next(&blob, &block);)
        if (!block_is_listed(blobs, &block))
            return true;
    return false;
}

static uint64_t audit_process(struct recording *recording, const struct accel_process *process,
                              const struct blob_reader *blobs)
{
    uint64_t lacking = 0;
    struct walk walk;
    walk_open(&walk, recording, process);
    for (struct step step; walk_next(&walk, &step);)
        lacking += lacks_data(blobs, &step);
    walk_close(&walk);
    if (lacking)
        messages_add(&recording->damage, "%s: %s lacks the data of %s",
                     recording->paths[process->stream->chunks[0].file],
                     stream_name(process->stream).text, count_text(lacking, "event").text);
    return walk.event_count;
}

uint64_t accel_audit(struct recording *recording, const struct accel_survey *survey)
{
    struct blob_reader *blobs = blob_reader_open(recording);
    uint64_t misnamed = blob_reader_count_misnamed(blobs), events = 0;
    if (misnamed)
        messages_add(&recording->damage, "%s: the hash is wrong for %s of data",
                     recording->paths[0], count_text(misnamed, "block").text);
    for (size_t i = 0; i < survey->process_count; i++)
        events += audit_process(recording, &survey->processes[i], blobs);
    blob_reader_close(blobs);
    return events;
}
