#include "launch/read/open.h"

#include "launch/read/grouping.h"
#include "launch/read/side_files.h"
#include "store/read/index.h"

static bool open_and_group(struct recording *recording, const struct file_list *files,
                           enum scan_depth depth, struct error *error)
{
    if (!recording_index(recording, files->paths, &files->strangers, depth, error))
        return false;
    group_streams(recording);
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
