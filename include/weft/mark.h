/* Lets a program name its own phases, for `weft dump phases`:
 *
 *     weft_mark_begin("checkpoint");
 *     save(model);
 *     weft_mark_end();
 *
 * Phases nest, and belong to the thread that began them. There is nothing to link (before
 * glibc 2.34, -ldl). When the program is not being recorded, a mark is a load and a branch. */
#ifndef WEFT_MARK_H
#define WEFT_MARK_H

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>

static inline void weft_mark_send_(const char *name)
{
    static int has_looked;
    static void *found;
    void (*mark)(const char *);
    void *address;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        int saved_errno = errno;
        __atomic_store_n(&found, dlsym(NULL /* RTLD_DEFAULT */, "weft_probe_mark"),
                         __ATOMIC_RELAXED);
        dlerror();
        errno = saved_errno;
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    address = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (address) {
        memcpy(&mark, &address, sizeof mark);
        mark(name);
    }
}

/* The name is copied, up to 1,000 bytes. */
static inline void weft_mark_begin(const char *name)
{
    weft_mark_send_(name ? name : "");
}

/* Ends this thread's latest phase. */
static inline void weft_mark_end(void)
{
    weft_mark_send_(NULL);
}

#endif
