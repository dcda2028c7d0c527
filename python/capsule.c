/* What the Python package cannot do through ctypes: a capsule's destructor may run while an
 * exception is under way, which a callback into Python would lose. These two functions are of
 * Python's stable ABI, so one build serves every version, and needs no headers. */
#include <stdlib.h>
#include <weft/arrow.h>

#define CAPSULE_NAME "arrow_array_stream"

void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
void *PyCapsule_GetPointer(void *capsule, const char *name);
void *PyErr_NoMemory(void);

static void destroy(void *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

/* It owns a stream that is yet to be filled in. */
__attribute__((visibility("default"))) void *weft_new_capsule(struct ArrowArrayStream **stream)
{
    *stream = calloc(1, sizeof **stream);
    return *stream ? PyCapsule_New(*stream, CAPSULE_NAME, destroy) : PyErr_NoMemory();
}
