#include "formats/fabric_file.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "formats/ini_file.h"

#include <string.h>

static bool take_setting(void *mesh, const char *section, const char *key, const char *value,
                         struct error *error)
{
    return mesh_set(mesh, section, key, value, error);
}

bool fabric_file_read(const char *path, struct mesh *mesh, struct error *error)
{
    return ini_read_file(path, take_setting, mesh, error);
}

static void write_section(const char *words, const char *section, struct bytes *text)
{
    bool is_begun = false;
    for (const char *word = words; *word; word += *word == ' ') {
        const char *key = strchr(word, '.') + 1, *value = strchr(key, '=') + 1;
        const char *end = strchrnul(value, ' ');
        if (strncmp(word, section, (size_t)(key - 1 - word)) == 0) {
            if (!is_begun)
                bytes_format(text, "\n[%s]\n", section);
            is_begun = true;
            bytes_format(text, "%.*s = %.*s\n", (int)(value - 1 - key), key, (int)(end - value),
                         value);
        }
        word = end;
    }
}

bool fabric_file_write(const char *path, const struct mesh *mesh, struct error *error)
{
    static const char *const sections[] = {"mesh", "fifo", "stream", "memory", "config", "latency"};
    struct bytes words = {0}, text = {0};
    bytes_format(&text, FABRIC_HEADING);
    mesh_describe(mesh, &words);
    require_memory(!words.failed);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        write_section((const char *)words.data, sections[i], &text);
    require_memory(!text.failed);
    bool ok = file_write(path, FILE_FABRIC, text.data, text.size, error);
    bytes_free(&words);
    bytes_free(&text);
    return ok;
}
