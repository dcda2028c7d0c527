/* Puts wrappers in front of the functions of libraries that a program may lack: MPI, DAOS and XRT.
 *
 * The probe cannot export these wrappers as it does libc's. A program that asks whether MPI is
 * there, by a weak symbol or with dlsym, would then be told that it is. So the wrappers stay hidden
 * until the real library has been loaded. The probe then changes that library's own symbol table,
 * so that its names lead to the wrappers, and corrects the addresses that the loader has already
 * handed out. Which name is found from where remains the loader's decision alone. */
#pragma once

#include "probe/core/libc_call.h"
#include "probe/loader/object.h"

#include <link.h>

struct binding {
    struct real real;
    void (*wrapper)(void);
    const ElfW(Sym) * symbol; /* in the library's table */
    bool is_bound;            /* to a library that is still loaded */
    struct binding *next;     /* among those that were made at run time */
};

/* Defines the binding of a wrapper, which must have been declared. */
#define BINDING(variable, symbol, function)                                                        \
    static struct binding variable __attribute__((section("weft_bindings"), used, aligned(8))) = { \
        .real.name = (symbol), .wrapper = (void (*)(void))(function)}

/* Wrappers are bound only to a library that defines a function which is named so. */
#define LIBRARY_MARKER(symbol)                                                                     \
    static const char *const marker_##symbol __attribute__((section("weft_markers"), used)) =      \
        #symbol

/* As WRAP, for a function of such a library. */
#define WRAP_BOUND(symbol, observation)                                                            \
    static long wrap_##symbol(word a, word b, word c, word d, word e, word f);                     \
    BINDING(binding_##symbol, #symbol, wrap_##symbol);                                             \
    static long wrap_##symbol(word a, word b, word c, word d, word e, word f)                      \
    {                                                                                              \
        const struct libc_call *call =                                                             \
            &(struct libc_call){&binding_##symbol.real, {a, b, c, d, e, f}};                       \
        return (observation);                                                                      \
    }

/* For probe/loader/copies.h, under the loader's lock. With no binding, the second notes a failure.
 */
void binding_enlist(struct binding *binding);
void binding_attach(struct binding *binding, const struct elf_object *object, ElfW(Sym) * symbol);
/* After that, corrects the addresses that the loader has handed out. Gives whether any were bound.
 */
bool bindings_redirect(void);

/* The real function, if `address` is that of a wrapper; otherwise `address`. */
void *binding_unwrap(void *address);

/* The libraries that have been loaded, as of the latest look. */
uint64_t bindings_count_loads(void);

/* Binds the libraries that are new, and gives whether there were any. It may run before a sanitizer
 * has started, unless it may say so. */
bool bindings_look(bool may_say);
void bindings_say_wrapped(void);
bool bindings_have_failed(void);
