#include "store/side_files.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/idmap.h"
#include "store/destination.h"
#include "store/hash.h"
#include "store/notes.h"
#include "store/stream.h"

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

static void add_side_files(struct listing *listing, char *folder, size_t main)
{
    listing->main = main;
    if (folder)
        file_each_below(folder, (const char *const[]){".weft", NULL}, add_path, listing);
    free(folder);
}

void side_files_list(struct file_list *list, char *const paths[])
{
    *list = (struct file_list){0};
    struct listing listing = {list, .main = NO_MAIN_FILE};
    for (; *paths; paths++) {
        size_t before = list->count;
        if (access(*paths, F_OK) != 0)
            add_side_files(&listing, side_folder_of(*paths), NO_MAIN_FILE);
        if (list->count == before)
            add_path(*paths, &listing);
    }
    for (size_t i = 0, mains = list->count; i < mains; i++)
        add_side_files(&listing, side_folder_of(list->paths[i]), i);
    *APPEND(list->paths, (size_t){list->count}) = NULL;
    idmap_free(&listing.listed);
}

struct file_facts {
    uint64_t first_date;
    bool is_wanted;
};

/* A job belongs if a part of it is in a main file, or if it was to add to one that came before it.
 */
static void choose_files(const struct file_list *list, const struct recording *recording,
                         struct file_facts files[])
{
    bool *belongs = xcalloc(recording->job_count, sizeof *belongs);
    for (int is_second_pass = 0; is_second_pass < 2; is_second_pass++) {
        for (const struct stream *stream = recording->streams;
             stream < recording->streams + recording->stream_count; stream++) {
            for (size_t i = 0; i < stream->chunk_count; i++) {
                size_t file = stream->chunks[i].file, main = list->main_of[file];
                bool is_loose = stream->job == NO_JOB || !stream->date;
                files[file].first_date = files[file].first_date ?: stream->date;
                if (!is_loose && (main == NO_MAIN_FILE ||
                                  (files[main].first_date && stream_note(stream, NOTE_ADDS) &&
                                   files[main].first_date <= stream->date)))
                    belongs[stream->job] = true;
                files[file].is_wanted |= main == NO_MAIN_FILE || is_loose || belongs[stream->job];
            }
        }
    }
    free(belongs);
}

bool side_files_drop_strangers(struct file_list *list, const struct recording *recording,
                               struct messages *left_out)
{
    if (list->count == 0 || list->main_of[list->count - 1] == NO_MAIN_FILE)
        return false;
    struct file_facts *files = xcalloc(list->count, sizeof *files);
    choose_files(list, recording, files);
    size_t kept = 0, count = list->count;
    for (size_t i = 0; i < count; i++) {
        size_t main = list->main_of[i];
        if (files[i].is_wanted || main == NO_MAIN_FILE || !files[i].first_date) {
            list->main_of[kept] = main;
            list->paths[kept++] = list->paths[i];
            continue;
        }
        messages_add(left_out,
                     "%s job that was given the same name; read %s" SIDE_FOLDER_ENDING " for that",
                     files[i].first_date > files[main].first_date ? "a later" : "an earlier",
                     list->paths[main]);
        free(list->paths[i]);
    }
    list->paths[list->count = kept] = NULL;
    free(files);
    return kept < count;
}

void file_list_free(struct file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    free(list->main_of);
}
