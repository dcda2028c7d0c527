#include "launch/read/side_files.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/containers/bytes.h"
#include "base/containers/idmap.h"
#include "launch/process/origin.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"
#include "store/write/side_folder.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct listing {
    struct file_list *list;
    struct idmap listed;
    size_t main;
};

static void add_path(const char *path, void *context)
{
    struct listing *listing = context;
    struct file_list *list = listing->list;
    size_t known = listing->listed.count, count = list->count;
    require_memory(idmap_put(&listing->listed, checksum_of(path, strlen(path)), list));
    if (listing->listed.count == known)
        return;
    *APPEND(list->main_of, count) = listing->main;
    *APPEND(list->paths, list->count) = xstrdup(path);
}

static char *side_folder_of(const char *path)
{
    struct stat status;
    char *folder = xformat("%s" SIDE_FOLDER_ENDING, path);
    if (stat(folder, &status) == 0 && S_ISDIR(status.st_mode))
        return folder;
    free(folder);
    return NULL;
}

/* One that is empty is about to be written, or could not be. */
static void add_side_file(const char *path, void *listing)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size > 0)
        add_path(path, listing);
}

static void add_side_files(struct listing *listing, char *folder, size_t main)
{
    listing->main = main;
    if (folder)
        file_each_below(folder, (const char *const[]){".weft", NULL}, add_side_file, listing);
    free(folder);
}

/* Of a run that is under way, or whose node died before anything was saved. */
static void add_working_files(struct listing *listing, const char *path)
{
    struct bytes pattern = {0};
    for (; *path; path++)
        bytes_format(&pattern, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
    bytes_format(&pattern, ".????????????????.part");
    require_memory(!pattern.failed);
    glob_t found = {0};
    glob((char *)pattern.data, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_side_file(found.gl_pathv[i], listing);
    globfree(&found);
    bytes_free(&pattern);
}

void side_files_list(struct file_list *list, char *const paths[])
{
    *list = (struct file_list){0};
    struct listing listing = {list, .main = NO_MAIN_FILE};
    for (; *paths; paths++) {
        size_t before = list->count;
        bool is_missing = access(*paths, F_OK) != 0;
        if (is_missing)
            add_side_files(&listing, side_folder_of(*paths), NO_MAIN_FILE);
        if (is_missing && list->count == before)
            add_working_files(&listing, *paths);
        if (list->count == before)
            add_path(*paths, &listing);
    }
    for (size_t i = 0, mains = list->count; i < mains; i++)
        add_side_files(&listing, side_folder_of(list->paths[i]), i);
    *APPEND(list->paths, (size_t){list->count}) = NULL;
    idmap_free(&listing.listed);
}

struct file_facts {
    const struct stream *first; /* that has a date */
    bool is_wanted;
};

static bool is_of_same_scheduler_job(const struct stream *a, const struct stream *b)
{
    const char *one = stream_note(a, NOTE_JOB_FAMILY), *other = stream_note(b, NOTE_JOB_FAMILY);
    return one && other && strcmp(one, other) == 0;
}

/* Whether a job in a side file was to add to the main file, or is of the same scheduler job. */
static bool goes_with(const struct stream *stream, const struct stream *main)
{
    return main && ((stream_note(stream, NOTE_ADDS) && main->date <= stream->date) ||
                    is_of_same_scheduler_job(stream, main));
}

static bool is_loose(const struct stream *stream)
{
    return stream->job == NO_JOB || !stream->date;
}

/* Tells for each job whether it belongs: by a part in a main file, or by going with one. */
static bool *choose_jobs(const struct file_list *list, const struct recording *recording,
                         struct file_facts files[])
{
    bool *belongs = xcalloc(recording->job_count, sizeof *belongs);
    for (int is_second_pass = 0; is_second_pass < 2; is_second_pass++) {
        for (const struct stream *stream = recording->streams;
             stream < recording->streams + recording->stream_count; stream++) {
            for (size_t i = 0; i < stream->chunk_count; i++) {
                size_t file = stream->chunks[i].file, main = list->main_of[file];
                if (!files[file].first && stream->date)
                    files[file].first = stream;
                if (!is_loose(stream) && !belongs[stream->job])
                    belongs[stream->job] =
                        main == NO_MAIN_FILE || goes_with(stream, files[main].first);
            }
        }
    }
    return belongs;
}

static void find_strangers(struct file_list *list, const struct recording *recording,
                           struct file_facts files[], struct messages *left_out)
{
    bool *belongs = choose_jobs(list, recording, files);
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        if (is_loose(stream) || belongs[stream->job]) {
            for (size_t i = 0; i < stream->chunk_count; i++)
                files[stream->chunks[i].file].is_wanted = true;
            continue;
        }
        size_t main = list->main_of[stream->chunks[0].file];
        require_memory(idmap_put(&list->strangers, stream->id, list));
        messages_add(
            left_out, "%s job that was given the same name; read %s" SIDE_FOLDER_ENDING " for that",
            !files[main].first || stream->date > files[main].first->date ? "a later" : "an earlier",
            list->paths[main]);
    }
    free(belongs);
}

bool side_files_drop_strangers(struct file_list *list, const struct recording *recording,
                               struct messages *left_out)
{
    if (list->count == 0 || list->main_of[list->count - 1] == NO_MAIN_FILE)
        return false;
    struct file_facts *files = xcalloc(list->count, sizeof *files);
    find_strangers(list, recording, files, left_out);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (files[i].is_wanted || list->main_of[i] == NO_MAIN_FILE || !files[i].first) {
            list->main_of[kept] = list->main_of[i];
            list->paths[kept++] = list->paths[i];
        } else {
            free(list->paths[i]);
        }
    }
    list->paths[list->count = kept] = NULL;
    free(files);
    return list->strangers.count > 0;
}

void file_list_free(struct file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    free(list->main_of);
    idmap_free(&list->strangers);
}
