#include "probe/loader/libc.h"

#include "probe/loader/object.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

extern void *__dso_handle;
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void),
                                            void (*child)(void), void *library);
__attribute__((weak)) int __cxa_at_quick_exit(void (*handler)(void), void *library);

bool libc_is_glibc(void)
{
    return __register_atfork;
}

/* glibc links these two into each library, in a form whose references are not weak. */
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    return libc_is_glibc() ? __register_atfork(prepare, parent, child, __dso_handle) : 0;
}

int at_quick_exit(void (*handler)(void))
{
    return libc_is_glibc() ? __cxa_at_quick_exit(handler, __dso_handle) : 0;
}

static struct dl_phdr_info probe;

static int find_probe(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    probe = *info;
    return elf_object_contains(info, (uintptr_t)find_probe);
}

static uintptr_t choose_real(const char *name, uintptr_t address)
{
    return elf_object_contains(&probe, address) ? (uintptr_t)dlsym(RTLD_NEXT, name) : address;
}

static int redirect_calls(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_object object = elf_object_of(info);
    if (info->dlpi_addr != probe.dlpi_addr)
        elf_object_redirect(&object, choose_real);
    return 0;
}

/* The wrappers take a FILE for glibc's, so none may be called: not by what is loaded, and not by
 * what is loaded later, for which musl passes over a symbol with no value. The symbol table ends
 * where the names begin. */
__attribute__((constructor(101))) static void withdraw_from_other_libc(void)
{
    if (libc_is_glibc() || !dl_iterate_phdr(find_probe, NULL))
        return;
    dl_iterate_phdr(redirect_calls, NULL);
    struct elf_object own = elf_object_of(&probe);
    for (ElfW(Sym) *symbol = own.symbols; (const char *)(symbol + 1) <= own.names; symbol++)
        elf_object_store(&own, &symbol->st_value, 0);
    dlerror();
}
