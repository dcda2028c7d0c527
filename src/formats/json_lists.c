#include "formats/json_lists.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/range.h"

#include <inttypes.h>
#include <string.h>

enum {
    LIST_DEPTH = 3,
};

/* Follows only strings and brackets. The parser judges all the rest. */
struct scanner {
    FILE *stream;
    uint64_t line;
    int depth;
    bool is_in_string, is_escaped, is_indenting;
};

/* Most of a capture is indentation, which is passed over. */
__attribute__((always_inline)) static inline int scan_byte(struct scanner *scanner)
{
    int byte = getc_unlocked(scanner->stream);
    while (byte == ' ' && scanner->is_indenting)
        byte = getc_unlocked(scanner->stream);
    scanner->is_indenting = byte == '\n' && !scanner->is_in_string;
    scanner->line += byte == '\n';
    if (scanner->is_in_string) {
        scanner->is_in_string = byte != '"' || scanner->is_escaped;
        scanner->is_escaped = byte == '\\' && !scanner->is_escaped;
    } else {
        scanner->is_in_string = byte == '"';
        scanner->depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return byte;
}

__attribute__((always_inline)) static inline bool
keep_byte(struct json_lists *file, const struct scanner *scanner, int byte, struct error *error)
{
    struct bytes *text = &file->text;
    if (text->size + 1 < text->capacity)
        text->data[text->size++] = (uint8_t)byte;
    else
        bytes_append_uint(text, (uint8_t)byte, 1);
    if (scanner->depth > DEEPEST_JSON)
        return fail(error, "%s: line %" PRIu64 ": it nests deeper than the limit of %d", file->path,
                    scanner->line, DEEPEST_JSON);
    return text->size <= LARGEST_JSON_TREE ||
           fail(error, "%s: line %" PRIu64 ": a value is larger than the limit of %d bytes",
                file->path, scanner->line, LARGEST_JSON_TREE);
}

static yajl_val parse_kept(struct json_lists *file, struct error *error)
{
    bytes_append(&file->text, "", 1);
    require_memory(!file->text.failed);
    const char *text = (const char *)file->text.data;
    yajl_val tree = strlen(text) + 1 == file->text.size ? yajl_tree_parse(text, NULL, 0) : NULL;
    if (!tree)
        json_explain_syntax(file->path, error);
    file->text.size = 0;
    return tree;
}

bool json_lists_open(struct json_lists *file, const char *path, struct error *error)
{
    *file = (struct json_lists){path, .stream = fopen(path, "rbe")};
    if (!file->stream)
        return fail_errno(error, "%s", path);
    json_skip_mark(file->stream);
    struct scanner scanner = {file->stream, .line = 1};
    for (int byte; (byte = scan_byte(&scanner)) != EOF;) {
        if (!keep_byte(file, &scanner, byte, error))
            return false;
        if (byte != '[' || scanner.is_in_string || scanner.depth != LIST_DEPTH)
            continue;
        bytes_format(&file->text, "%jd,%" PRIu64, (intmax_t)ftello(file->stream), scanner.line);
        while (byte != EOF && scanner.depth >= LIST_DEPTH)
            byte = scan_byte(&scanner);
        bytes_append_uint(&file->text, (uint8_t)byte, 1);
    }
    return (file->outline = parse_kept(file, error));
}

void json_lists_close(struct json_lists *file)
{
    if (file->stream)
        fclose(file->stream);
    yajl_tree_free(file->outline);
    bytes_free(&file->text);
}

/* Keeps the text of the next item, and gives the line that it starts on. */
static bool scan_item(struct json_lists *file, struct scanner *scanner, uint64_t *line,
                      struct error *error)
{
    for (int byte; (byte = scan_byte(scanner)) != EOF;) {
        if (scanner->depth < LIST_DEPTH ||
            (byte == ',' && scanner->depth == LIST_DEPTH && !scanner->is_in_string))
            return true;
        if (file->text.size == 0 && byte && strchr(" \t\r\n", byte))
            continue;
        *line = file->text.size == 0 ? scanner->line : *line;
        if (!keep_byte(file, scanner, byte, error))
            return false;
    }
    return fail(error, "%s: it changed while it was being read", file->path);
}

bool json_lists_each(struct json_lists *file, const char *section, const char *list,
                     json_item_taker *take, void *context, struct error *error)
{
    yajl_val place = json_member(json_member(file->outline, section), list);
    uint64_t offset, line;
    if (!json_whole(json_item(place, 0), &offset) || !json_whole(json_item(place, 1), &line))
        return fail(error, "%s: it has no list of \"%s\" in \"%s\"", file->path, list, section);
    if (fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
        return fail_errno(error, "%s", file->path);
    struct scanner scanner = {file->stream, line, .depth = LIST_DEPTH};
    for (bool is_first = true; scanner.depth >= LIST_DEPTH; is_first = false) {
        if (!scan_item(file, &scanner, &line, error))
            return false;
        if (is_first && file->text.size == 0 && scanner.depth < LIST_DEPTH)
            break;
        yajl_val item = parse_kept(file, error);
        bool is_taken = item && (take(item, context, error) ||
                                 fail_in(error, "%s: line %" PRIu64, file->path, line));
        yajl_tree_free(item);
        if (!is_taken)
            return false;
    }
    return true;
}
