#include "probe/loader/copies.h"

#include "base/os/say.h"
#include "probe/core/arena.h"

#include <string.h>

extern const struct library_kind __start_weft_library_kinds[] __attribute__((visibility("hidden")));
extern const struct library_kind __stop_weft_library_kinds[] __attribute__((visibility("hidden")));

static struct copy_binding *bindings[THUNK_COUNT];
static size_t binding_count;

long copy_invoke(const struct copy_call *call)
{
    const word *a = call->all_arguments;
    return call->to->binding.real.function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                           a[9], a[10], a[11]);
}

static long handle(size_t number, const word arguments[THUNK_WORDS])
{
    struct copy_binding *to = bindings[number];
    return to->purpose.observe(&(struct copy_call){to, arguments, arguments + to->purpose.skipped});
}

libc_function *copy_function(const struct elf_object *object, const char *name)
{
    const ElfW(Sym) *symbol = elf_object_function(object, name);
    return symbol ? (libc_function *)(object->info->dlpi_addr + symbol->st_value) : NULL;
}

/* A library that is loaded again takes back the wrappers that it had. */
static struct copy_binding *binding_for(const char *name)
{
    for (size_t i = 0; i < binding_count; i++)
        if (!bindings[i]->binding.is_bound && strcmp(bindings[i]->binding.real.name, name) == 0)
            return bindings[i];
    size_t size = strlen(name) + 1;
    struct copy_binding *fresh =
        binding_count < THUNK_COUNT ? arena_take(sizeof *fresh + size) : NULL;
    if (!fresh)
        return NULL;
    fresh->binding.real.name = memcpy(fresh + 1, name, size);
    fresh->binding.wrapper = thunk_with_number(binding_count);
    binding_enlist(&fresh->binding);
    return bindings[binding_count++] = fresh;
}

void copy_bind(const struct elf_object *object, const char *name, struct purpose purpose)
{
    ElfW(Sym) *symbol = elf_object_function(object, name);
    struct copy_binding *chosen = symbol ? binding_for(name) : NULL;
    if (chosen)
        chosen->purpose = purpose;
    if (symbol)
        binding_attach(chosen ? &chosen->binding : NULL, object, symbol);
}

/* The marker of a copy that is bound leads out of it. */
static int visit(struct dl_phdr_info *info, size_t size, void *may_bind)
{
    (void)size;
    struct elf_object object = elf_object_of(info);
    for (const struct library_kind *kind = __start_weft_library_kinds;
         *info->dlpi_name && kind < __stop_weft_library_kinds; kind++) {
        libc_function *marker = copy_function(&object, kind->marker);
        bool is_new = marker && elf_object_contains(info, (word)marker);
        for (size_t i = 0; marker && !is_new && !may_bind && i < binding_count; i++)
            bindings[i]->binding.is_bound |=
                elf_object_contains(info, (word)bindings[i]->binding.real.function);
        if (is_new && may_bind) {
            debug(DEBUG_PROBE, "wrapping the functions of %s", info->dlpi_name);
            thunks_handler = handle;
            kind->bind(&object);
        }
    }
    return 0;
}

/* It runs within dl_iterate_phdr for the sake of that function's lock. */
static int bind_new_copies(struct dl_phdr_info *first, size_t size, void *has_bound)
{
    static unsigned long long loads;
    (void)size;
    if (first->dlpi_adds == loads)
        return 1;
    loads = first->dlpi_adds;
    for (size_t i = 0; i < binding_count; i++)
        bindings[i]->binding.is_bound = false;
    if (binding_count > 0)
        dl_iterate_phdr(visit, NULL);
    dl_iterate_phdr(visit, &loads);
    *(bool *)has_bound = bindings_redirect();
    return 1;
}

bool copies_look(void)
{
    bool has_bound = false;
    dl_iterate_phdr(bind_new_copies, &has_bound);
    return has_bound;
}
