#include "formats/npy/npy.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREAMBLE_SIZE = 10,
    HEADER_SIZE = 128, /* with the preamble; the data starts at a multiple of 64 */
};

static bool is_named(const char *text, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0)
        return false;
    text += length;
    text += strncmp(text, "_t", 2) == 0 ? 2 : 0;
    return text[strspn(text, " *")] == 0;
}

size_t npy_type_of(const char *c_type)
{
    static const char *const synonyms[][2] = {
        {"short", "int16"},  {"unsigned short", "uint16"}, {"ushort", "uint16"},
        {"int", "int32"},    {"unsigned int", "uint32"},   {"uint", "uint32"},
        {"long", "int64"},   {"unsigned long", "uint64"},  {"ulong", "uint64"},
        {"half", "float16"}, {"float", "float32"},         {"double", "float64"},
    };
    const char *name = c_type + (strncmp(c_type, "const ", 6) == 0 ? 6 : 0);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_named(name, synonyms[i][0]))
            name = synonyms[i][1];
    for (size_t type = 0; NPY_TYPE_NAMES[type]; type++)
        if (is_named(name, NPY_TYPE_NAMES[type]))
            return type;
    return 0;
}

bool npy_write_header(FILE *stream, size_t type, uint64_t size, struct error *error)
{
    const char *name = NPY_TYPE_NAMES[type];
    uint64_t width = strtoul(name + strcspn(name, "123456789"), NULL, 10) / 8;
    if (size % width != 0)
        return fail(error, "%" PRIu64 " bytes are not a whole number of %s elements", size, name);
    char description[HEADER_SIZE];
    snprintf(description, sizeof description,
             "{'descr': '<%c%" PRIu64 "', 'fortran_order': False, 'shape': (%" PRIu64 ",), }",
             name[0], width, size / width);
    const uint8_t preamble[PREAMBLE_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREAMBLE_SIZE};
    fwrite(preamble, 1, sizeof preamble, stream);
    fprintf(stream, "%-*s\n", HEADER_SIZE - PREAMBLE_SIZE - 1, description);
    return true;
}
