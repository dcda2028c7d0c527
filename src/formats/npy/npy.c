#include "formats/npy/npy.h"

#include "base/app/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREAMBLE_SIZE = 10,
    HEADER_SIZE = 128, /* with the preamble; the data starts at a multiple of 64 */
};

bool npy_write_header(FILE *stream, const struct number_type *type, uint64_t size,
                      struct error *error)
{
    const char *name = type->name;
    uint64_t width = type->size;
    if (size % width != 0)
        return fail(error, "%" PRIu64 " bytes are not a whole number of %s elements", size, name);
    char description[HEADER_SIZE];
    snprintf(description, sizeof description,
             "{'descr': '<%c%" PRIu64 "', 'fortran_order': False, 'shape': (%" PRIu64 ",), }",
             type->kind == 'b' ? 'V' : type->kind, width, size / width);
    const uint8_t preamble[PREAMBLE_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREAMBLE_SIZE};
    fwrite(preamble, 1, sizeof preamble, stream);
    fprintf(stream, "%-*s\n", HEADER_SIZE - PREAMBLE_SIZE - 1, description);
    return true;
}
