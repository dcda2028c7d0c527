#include "formats/ini_file.h"

#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/text/saved_text.h"

bool ini_read_file(const char *path, ini_taker *take, void *context, struct error *error)
{
    struct bytes text = {0};
    bool ok = file_read(path, LARGEST_INI, &text, error) &&
              ((saved_text_clean(&text, error) &&
                ini_read_text((char *)text.data, take, context, error)) ||
               fail_in(error, "%s", path));
    bytes_free(&text);
    return ok;
}
