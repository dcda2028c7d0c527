/* Reads the sums of storage/record/access.h. */
#include "base/app/alloc.h"
#include "storage/counters/datasets.h"
#include "storage/read/capture.h"
#include "store/format/note_keys.h"
#include "store/read/rows.h"
#include "store/read/stream.h"

struct reading {
    struct io_job *job;
    struct captured_stream *stream;
    bool is_python;
    struct idmap positions; /* 1 + that of each access in its dataset */
};

static struct dataset *dataset_of(struct io_job *job, struct job_file *file)
{
    if (!file->dataset)
        *APPEND(job->datasets, job->dataset_count) = file->dataset =
            pool_take(&job->pool, sizeof *file->dataset);
    return file->dataset;
}

/* Processes may have seen a dataset at different stages of its growth. */
static bool take_layout(struct io_job *job, struct dataset *dataset, struct cursor words)
{
    struct dataset_layout held, given;
    if (!layout_decode(words, &given))
        return false;
    if (!layout_decode(dataset->layout, &held) || held.rank != given.rank ||
        product_of(held.shape, held.rank) <= product_of(given.shape, given.rank) ||
        !(given.is_record || given.chunks[0]))
        dataset->layout = cursor_over(pool_copy(&job->pool, words.at, words.left), words.left);
    return true;
}

static bool take_row(const uint64_t fields[], struct cursor tail, void *context)
{
    struct reading *reading = context;
    struct io_job *job = reading->job;
    const struct module *module = capture_module(reading->stream, fields[ACCESS_API]);
    struct job_file *file = *capture_file_slot(job, reading->stream, fields[ACCESS_FILE]);
    if (!file || fields[ACCESS_KIND] > ACCESS_TO_DESCRIBE ||
        fields[ACCESS_FORM] >= 2 * FORM_IS_PARALLEL)
        return true;
    struct dataset *dataset = dataset_of(job, file);
    if (fields[ACCESS_CONTAINER])
        dataset->container = capture_file(job, reading->stream, fields[ACCESS_CONTAINER]);
    if (fields[ACCESS_KIND] == ACCESS_TO_DESCRIBE)
        return take_layout(job, dataset, tail);
    const uint64_t parts[] = {
        file->position,      (uintptr_t)module,   (uint64_t)reading->stream->rank,
        fields[ACCESS_KIND], fields[ACCESS_FORM], tail.left ? checksum_of(tail.at, tail.left) : 0};
    uint64_t key = checksum_of(parts, sizeof parts);
    uintptr_t place = (uintptr_t)idmap_get(&reading->positions, key);
    if (!place) {
        *APPEND(dataset->accesses, dataset->access_count) = (struct access){
            module, reading->stream->rank, fields[ACCESS_KIND], fields[ACCESS_FORM],
            .shape = cursor_over(pool_copy(&job->pool, tail.at, tail.left), tail.left)};
        place = dataset->access_count;
        require_memory(idmap_put(&reading->positions, key, (void *)place));
    }
    for (size_t i = ACCESS_CALLS; i < (reading->is_python ? ACCESS_WIDTH : ACCESS_LEAD_TIME); i++)
        dataset->accesses[place - 1].sums[i] += fields[i];
    return true;
}

void capture_read_datasets(struct io_job *job)
{
    struct reading reading = {.job = job};
    for (size_t i = 0; i < job->capture->stream_count; i++) {
        reading.stream = &job->capture->streams[i];
        reading.is_python =
            strstr(basename(stream_note(reading.stream->stream, NOTE_ARGUMENT) ?: ""), "python");
        stream_each_row(job->capture->recording, reading.stream->stream, CHUNK_IO_ACCESSES,
                        take_row, &reading);
    }
    idmap_free(&reading.positions);
}
