#include "formats/ini_file.h"

#include "base/file.h"
#include "base/saved_text.h"

enum {
    LARGEST_FILE = 4 << 20,
};

bool ini_read_file(const char *path, ini_taker *take, void *context, struct error *error)
{
    struct bytes text = {0};
    bool ok = file_read(path, LARGEST_FILE, &text, error) &&
              ((saved_text_clean(&text, error) &&
                ini_read_text((char *)text.data, take, context, error)) ||
               fail_in(error, "%s", path));
    bytes_free(&text);
    return ok;
}
