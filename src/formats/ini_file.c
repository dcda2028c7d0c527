#include "formats/ini_file.h"

#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/text/text_file.h"

bool ini_read_file(const char *path, ini_taker *take, void *context, struct error *error)
{
    struct bytes text = {0};
    bool ok = file_read_text(path, LARGEST_INI, &text, error) &&
              (ini_read_text((char *)text.data, take, context, error) ||
               fail_with_lookalikes(error, (char *)text.data) || fail_in(error, "%s", path));
    bytes_free(&text);
    return ok;
}
