#include "formats/fabric_file.h"

#include "base/file.h"
#include "base/saved_text.h"

#include <ini.h>
#include <string.h>

enum {
    LARGEST_FILE = 64 << 10,
};

struct reading {
    struct mesh *mesh;
    const char *rest;
    struct error *error;
    int line, failed_line;
};

/* inih would take an indented line for more of the one before, and a comment after a value for a
 * part of it. */
static char *next_line(char *line, int room, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest || reading->failed_line)
        return NULL;
    reading->line++;
    const char *start = reading->rest + strspn(reading->rest, " \t"), *end = strchrnul(start, '\n');
    reading->rest = end + (*end != 0);
    snprintf(line, (size_t)room, "%.*s", (int)strcspn(start, "#;\n"), start);
    return line;
}

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    char bare[64];
    size_t length = strlen(value),
           quotes = length >= 2 && *value == '"' && value[length - 1] == '"';
    snprintf(bare, sizeof bare, "%.*s", (int)(length - 2 * quotes), value + quotes);
    if (!mesh_set(reading->mesh, section, key, bare, reading->error))
        reading->failed_line = reading->line;
    return !reading->failed_line;
}

bool fabric_file_read(const char *path, struct mesh *mesh, struct error *error)
{
    struct bytes text = {0};
    if (!file_read(path, LARGEST_FILE, &text, error)) {
        bytes_free(&text);
        return false;
    }
    bool ok = saved_text_clean(&text, error);
    struct reading reading = {mesh, (const char *)text.data, .error = error};
    int line = ok ? ini_parse_stream(next_line, &reading, take_setting, &reading) : 0;
    if (line != reading.failed_line)
        error_set(error, "it is neither [SECTION] nor KEY = VALUE");
    if (line != 0)
        ok = fail_in(error, "line %d", line);
    bytes_free(&text);
    return ok || fail_in(error, "%s", path);
}
