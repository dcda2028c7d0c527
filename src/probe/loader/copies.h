/* Binds each copy of a library apart, with wrappers from probe/loader/thunks.h. */
#pragma once

#include "probe/loader/binding.h"
#include "probe/loader/object.h"
#include "probe/loader/thunks.h"

struct copy_call;

/* What a wrapper does. */
struct purpose {
    long (*observe)(const struct copy_call *call);
    void *library;   /* the observer's own account of this copy */
    uint8_t skipped; /* arguments at the start that are of no concern */
    uint8_t details[3];
};

struct copy_binding {
    struct binding binding;
    struct purpose purpose;
};

struct copy_call {
    struct copy_binding *to;
    const word *all_arguments, *arguments;
};

struct library_kind {
    const char *marker; /* a function that `bind` wraps */
    void (*bind)(const struct elf_object *object);
};

#define LIBRARY_KIND(variable, marker, bind)                                                       \
    static const struct library_kind variable                                                      \
        __attribute__((section("weft_library_kinds"), used, aligned(8))) = {marker, bind}

/* Within `bind`. A function that the library lacks is passed over; its address is NULL. Take
 * addresses first. */
void copy_bind(const struct elf_object *object, const char *name, struct purpose purpose);
libc_function *copy_function(const struct elf_object *object, const char *name);

/* Makes the call. */
long copy_invoke(const struct copy_call *call);

/* Binds the copies that are new, and gives whether there were any. */
bool copies_look(void);
