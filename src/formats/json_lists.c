#include "formats/json_lists.h"

#include "base/text/text_file.h"

enum {
    LIST_DEPTH = 2,
};

bool json_lists_open(struct json_lists *file, const char *path, struct error *error)
{
    *file = (struct json_lists){path, .stream = text_open(path, error)};
    if (!file->stream)
        return fail_in(error, "%s", path);
    struct json_request request = {path, file->stream, .skipped_depth = LIST_DEPTH};
    return (file->outline = json_parse(&request, error));
}

void json_lists_close(struct json_lists *file)
{
    if (file->stream)
        fclose(file->stream);
    yajl_tree_free(file->outline);
}

bool json_lists_each(struct json_lists *file, const char *section, const char *list,
                     json_item_taker *take, void *context, struct error *error)
{
    uint64_t offset;
    if (!json_whole(json_item(json_member(json_member(file->outline, section), list), 0), &offset))
        return fail(error, "%s: it has no list of \"%s\" in \"%s\"", file->path, list, section);
    if (fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
        return fail_errno(error, "%s", file->path);
    struct json_request request = {file->path, file->stream, .take = take, context};
    yajl_val emptied = json_parse(&request, error);
    bool is_read = emptied;
    yajl_tree_free(emptied);
    return is_read;
}
