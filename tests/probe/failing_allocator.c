/* Preloaded, it refuses allocation number FAIL_ALLOCATION of those that weft's probe asks for, and
 * says so on standard error. */
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

ssize_t __write(int fd, const void *data, size_t size); /* which the probe does not wrap */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static uintptr_t probe_start, probe_end;
static atomic_long countdown;

static int find_probe(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(library->dlpi_name, "libweft-probe") && i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type == PT_LOAD && library->dlpi_phdr[i].p_flags & PF_X) {
            probe_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            probe_end = probe_start + library->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void begin(void)
{
    countdown = strtol(getenv("FAIL_ALLOCATION") ?: "0", NULL, 10);
    dl_iterate_phdr(find_probe, NULL);
}

static bool refuses(const void *caller)
{
    if ((uintptr_t)caller < probe_start || (uintptr_t)caller >= probe_end || --countdown != 0)
        return false;
    static const char news[] = "refused\n";
    __write(STDERR_FILENO, news, sizeof news - 1);
    errno = ENOMEM;
    return true;
}

EXPORT void *malloc(size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

EXPORT void *realloc(void *memory, size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}

EXPORT void *reallocarray(void *memory, size_t count, size_t size)
{
    return refuses(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, count * size);
}
