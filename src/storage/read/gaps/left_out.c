#include "storage/read/gaps/left_out.h"

#include "storage/record/books.h"
#include "store/read/stream.h"

#define FOLDERS_OF_FORMAT_1 "/bin:/boot:/dev:/etc:/lib:/lib64:/opt:/proc:/sbin:/sys:/usr:/var"

static void state_amount(struct io_job *job, const uint64_t sums[LEFT_OUT_FIELDS], const char *what,
                         const char *patterns)
{
    static const char *const verbs[LEFT_OUT_FIELDS] = {"read",
                                                       "written", [LEFT_OUT_MAPPED] = "mapped"};
    struct bytes text = {0};
    if (sums[LEFT_OUT_OPENS])
        bytes_format(&text, "%s", count_text(sums[LEFT_OUT_OPENS], "open").text);
    for (size_t i = 0; i < LEFT_OUT_FIELDS; i++)
        if (verbs[i] && sums[i])
            bytes_format(&text, "%s%s %s", text.size ? ", " : "", size_text(sums[i]).text,
                         verbs[i]);
    if (text.size)
        messages_add(&job->left_out, "%s%s: %s", what, patterns, (const char *)text.data);
    bytes_free(&text);
}

void state_files_left_out(struct io_job *job)
{
    uint64_t sums[METER_COUNT] = {0}, meters[METER_COUNT];
    const char *exclude = NULL;
    bool is_metered = job->capture->stream_count == 0;
    for (size_t i = 0; i < job->capture->stream_count; i++) {
        const struct stream *stream = job->capture->streams[i].stream;
        is_metered |= stream_numbers(stream, NOTE_METERS, meters, METER_COUNT) || stream->is_copy;
        for (size_t k = 0; k < METER_COUNT; k++)
            sums[k] += meters[k];
        exclude = exclude ?: stream_note(stream, NOTE_EXCLUDE);
    }
    if (!is_metered && job->capture->recording->damage.count == 0)
        messages_add(&job->left_out, "files in system folders (" FOLDERS_OF_FORMAT_1 ")%s%s",
                     exclude ? " or matching " : "", exclude ?: "");
    state_amount(job, sums + METER_SYSTEM, "the system's own software, settings, /proc and /sys",
                 "");
    state_amount(job, sums + METER_EXCLUDED, "files matching ", exclude ?: "a pattern");
}
