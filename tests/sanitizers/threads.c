/* Linked into the probe under ThreadSanitizer, which does not know that streams have locks. */
#include <stdio.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void _IO_flockfile(FILE *stream);
void _IO_funlockfile(FILE *stream);

void flockfile(FILE *stream)
{
    _IO_flockfile(stream);
    __tsan_acquire(stream);
}

void funlockfile(FILE *stream)
{
    __tsan_release(stream);
    _IO_funlockfile(stream);
}
