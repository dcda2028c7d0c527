#include "base/os/whole_file.h"

#include <errno.h>
#include <string.h>

enum {
    READ_STEP = 64 << 10,
};

static bool read_all(FILE *stream, size_t limit, struct bytes *contents, struct error *error)
{
    size_t start = contents->size;
    for (size_t got = READ_STEP; got == READ_STEP;) {
        uint8_t *scratch = bytes_extend(contents, READ_STEP);
        if (!scratch)
            return fail(error, "out of memory");
        got = fread(scratch, 1, READ_STEP, stream);
        contents->size -= READ_STEP - got;
        if (contents->size - start > limit)
            return fail(error, "larger than the limit of %zu bytes", limit);
    }
    if (ferror(stream))
        return fail_errno(error, "cannot read");
    contents->data[contents->size] = 0;
    return true;
}

bool read_and_close(FILE *stream, size_t limit, struct bytes *contents, struct error *error)
{
    if (!stream)
        return fail(error, "%s", errno_text(errno));
    bool ok = read_all(stream, limit, contents, error);
    fclose(stream);
    return ok;
}
