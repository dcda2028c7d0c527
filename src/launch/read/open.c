#include "launch/read/open.h"

#include "base/os/say.h"
#include "launch/read/grouping.h"
#include "launch/read/outcome.h"
#include "launch/read/side_files.h"
#include "store/read/index.h"
#include "store/read/stream.h"

static bool open_and_group(struct recording *recording, const struct file_list *files,
                           enum scan_depth depth, struct error *error)
{
    if (!recording_index(recording, files->paths, &files->strangers, depth, error))
        return false;
    group_streams(recording);
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        debug(DEBUG_INPUT, "%s has %zu chunks of %s, in job %zd: %s",
              recording->paths[stream->chunks[0].file], stream->chunk_count,
              stream_name(stream).text, (ssize_t)stream->job, stream_ending_text(stream).text);
    }
    return true;
}

bool recording_open(struct recording *recording, char *const paths[], enum scan_depth depth,
                    struct error *error)
{
    struct file_list files;
    struct messages left_out = {0};
    side_files_list(&files, paths);
    bool ok = open_and_group(recording, &files, depth, error);
    if (ok && side_files_drop_strangers(&files, recording, &left_out)) {
        recording_close(recording);
        ok = open_and_group(recording, &files, depth, error);
    }
    recording->left_out = left_out;
    file_list_free(&files);
    return ok;
}
