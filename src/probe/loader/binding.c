#include "probe/loader/binding.h"

#include "base/os/say.h"
#include "base/range.h"
#include "probe/loader/libc.h"
#include "probe/loader/object.h"

#include <dlfcn.h>
#include <string.h>

extern struct binding __start_weft_bindings[] __attribute__((visibility("hidden")));
extern struct binding __stop_weft_bindings[] __attribute__((visibility("hidden")));
extern const char *const __start_weft_markers[] __attribute__((visibility("hidden")));
extern const char *const __stop_weft_markers[] __attribute__((visibility("hidden")));

/* Changed only under the loader's lock. */
static struct {
    unsigned long long loads; /* as the loader had counted them at the latest look */
    bool has_failed, has_bound;
    struct range added; /* spans the real functions whose callers are still to be redirected */
    struct binding *enlisted;
} state;

/* NULL gives the first, and comes after the last. */
static struct binding *binding_after(struct binding *binding)
{
    if (!binding)
        return __start_weft_bindings;
    if (binding < __start_weft_bindings || binding >= __stop_weft_bindings)
        return binding->next;
    return binding + 1 < __stop_weft_bindings ? binding + 1
                                              : __atomic_load_n(&state.enlisted, __ATOMIC_ACQUIRE);
}

void binding_enlist(struct binding *binding)
{
    binding->next = state.enlisted;
    __atomic_store_n(&state.enlisted, binding, __ATOMIC_RELEASE);
}

static bool is_real_library(const struct elf_object *object)
{
    /* Calls within the program itself do not go through the loader. */
    for (const char *const *marker = __start_weft_markers;
         *object->info->dlpi_name && marker < __stop_weft_markers; marker++)
        if (elf_object_function(object, *marker))
            return true;
    return false;
}

void binding_attach(struct binding *binding, const struct elf_object *object, ElfW(Sym) * symbol)
{
    if (!binding) {
        state.has_failed = true;
        return;
    }
    word base = object->info->dlpi_addr, address = base + symbol->st_value;
    binding->real.function = (libc_function *)address;
    binding->symbol = symbol;
    binding->is_bound = elf_object_store(object, &symbol->st_value, (word)binding->wrapper - base);
    state.has_failed |= !binding->is_bound;
    state.added = (struct range){min_u64(state.added.start ?: address, address),
                                 max_u64(state.added.end, address + 1)};
}

static int find_library(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_object object = elf_object_of(info);
    return is_real_library(&object);
}

/* A wrapper serves one function. So a second copy of a library is left alone, unless the first has
 * been unloaded. */
static int visit_library(struct dl_phdr_info *info, size_t size, void *may_bind)
{
    (void)size;
    struct elf_object object = elf_object_of(info);
    if (!is_real_library(&object))
        return 0;
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++) {
        ElfW(Sym) *symbol = elf_object_function(&object, each->real.name);
        if (symbol && info->dlpi_addr + symbol->st_value == (word)each->wrapper)
            each->is_bound = true;
        else if (symbol && may_bind && each->is_bound)
            state.has_failed = true;
        else if (symbol && may_bind)
            binding_attach(each, &object, symbol);
    }
    return 0;
}

static word choose_wrapper(const char *name, word address)
{
    if (address < state.added.start || address >= state.added.end)
        return address;
    for (struct binding *each = NULL; (each = binding_after(each));)
        if ((word)each->real.function == address && strcmp(each->real.name, name) == 0)
            return (word)each->wrapper;
    return address;
}

static int redirect_calls(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_object object = elf_object_of(info);
    state.has_failed |= !elf_object_redirect(&object, choose_wrapper);
    return 0;
}

static int say_if_wrapped(struct dl_phdr_info *info, size_t size, void *unused)
{
    if (find_library(info, size, unused))
        debug(DEBUG_PROBE, "wrapping the functions of %s", info->dlpi_name);
    return 0;
}

bool bindings_redirect(void)
{
    bool has_bound = !range_is_empty(state.added);
    if (has_bound)
        dl_iterate_phdr(redirect_calls, NULL);
    state.added = (struct range){0};
    return has_bound;
}

/* It runs within dl_iterate_phdr for the sake of that function's lock. */
static int bind_new_libraries(struct dl_phdr_info *first, size_t size, void *has_bound)
{
    (void)size;
    if (first->dlpi_adds == state.loads)
        return 1;
    state.loads = first->dlpi_adds;
    if (!dl_iterate_phdr(find_library, NULL))
        return 1;
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++)
        each->is_bound = false;
    dl_iterate_phdr(visit_library, NULL);
    dl_iterate_phdr(visit_library, &state);
    state.has_bound |= *(bool *)has_bound = bindings_redirect();
    return 1;
}

void bindings_say_wrapped(void)
{
    if (state.has_bound)
        dl_iterate_phdr(say_if_wrapped, NULL);
}

bool bindings_look(bool may_say)
{
    bool has_bound = false;
    if (libc_is_glibc())
        dl_iterate_phdr(bind_new_libraries, &has_bound);
    if (has_bound && may_say)
        bindings_say_wrapped();
    return has_bound;
}

uint64_t bindings_count_loads(void)
{
    return state.loads;
}

bool bindings_have_failed(void)
{
    return state.has_failed;
}

static const struct binding *binding_with_wrapper(const void *address)
{
    if ((word)address - own_memory().start >= range_size(own_memory()))
        return NULL;
    for (struct binding *each = NULL; (each = binding_after(each));)
        if (each->real.function && (word)address == (word)each->wrapper)
            return each;
    return NULL;
}

void *binding_unwrap(void *address)
{
    const struct binding *binding = binding_with_wrapper(address);
    return binding ? (void *)binding->real.function : address;
}

/* Of several names for one function, the loader tells the first in the table. */
static const struct binding *binding_around(word address)
{
    const struct binding *first = NULL;
    for (struct binding *each = NULL; (each = binding_after(each));)
        if (each->is_bound && address - (word)each->real.function < each->symbol->st_size &&
            (!first || each->symbol < first->symbol))
            first = each;
    return first;
}

/* A table begins with a symbol that has no name. */
static bool has_earlier_name(const struct binding *binding, const Dl_info *info)
{
    for (const ElfW(Sym) *symbol = binding->symbol - 1; symbol->st_name; symbol--)
        if ((word)info->dli_fbase + symbol->st_value == (word)binding->real.function)
            return true;
    return false;
}

/* A wrapper passes for its function, which the changed symbol table no longer names. */
static long describe_address(const struct libc_call *call, word address, Dl_info *info)
{
    const struct binding *binding = binding_with_wrapper((void *)address);
    struct libc_call changed = *call;
    changed.arguments[0] = binding ? (word)binding->real.function : address;
    long is_found = invoke_int(&changed);
    const struct binding *named = is_found ? binding_around(changed.arguments[0]) : NULL;
    if (named && !has_earlier_name(named, info))
        info->dli_sname = named->real.name;
    if (named)
        info->dli_saddr = binding ? (void *)address : (void *)named->real.function;
    return is_found;
}

// clang-format off
WRAP(dladdr,  describe_address(call, a, (Dl_info *)b))
WRAP(dladdr1, describe_address(call, a, (Dl_info *)b))
// clang-format on
