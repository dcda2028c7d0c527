#include "probe/loader/binding.h"

#include "base/os/say.h"
#include "base/range.h"
#include "probe/core/core.h"
#include "probe/loader/libc.h"
#include "probe/loader/object.h"

#include <dlfcn.h>

extern struct binding __start_weft_bindings[] __attribute__((visibility("hidden")));
extern struct binding __stop_weft_bindings[] __attribute__((visibility("hidden")));
extern const char *const __start_weft_markers[] __attribute__((visibility("hidden")));
extern const char *const __stop_weft_markers[] __attribute__((visibility("hidden")));

/* Changed only under the loader's lock. */
static struct {
    unsigned long long loads; /* as the loader had counted them at the latest look */
    bool has_failed, has_started;
    struct range added; /* spans the real functions whose callers are still to be redirected */
} state;

static bool is_real_library(const struct elf_object *object)
{
    /* Calls within the program itself do not go through the loader. */
    for (const char *const *marker = __start_weft_markers;
         *object->info->dlpi_name && marker < __stop_weft_markers; marker++)
        if (elf_object_function(object, *marker))
            return true;
    return false;
}

static void bind(struct binding *binding, const struct elf_object *object, ElfW(Sym) * symbol)
{
    word base = object->info->dlpi_addr, address = base + symbol->st_value;
    binding->real.function = (libc_function *)address;
    binding->symbol = symbol;
    binding->is_bound = elf_object_store(object, &symbol->st_value, (word)binding->wrapper - base);
    state.has_failed |= !binding->is_bound;
    state.added =
        (struct range){min_u64(state.added.start, address), max_u64(state.added.end, address + 1)};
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
            bind(each, &object, symbol);
    }
    return 0;
}

static word choose_wrapper(const char *name, word address)
{
    if (address < state.added.start || address >= state.added.end)
        return address;
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++)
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

/* It runs within dl_iterate_phdr for the sake of that function's lock. */
static int bind_new_libraries(struct dl_phdr_info *first, size_t size, void *has_bound)
{
    (void)size;
    if (first->dlpi_adds == state.loads)
        return 1;
    state.loads = first->dlpi_adds;
    if (!dl_iterate_phdr(find_library, NULL))
        return 1;
    state.added = (struct range){UINT64_MAX, 0};
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++)
        each->is_bound = false;
    dl_iterate_phdr(visit_library, NULL);
    dl_iterate_phdr(visit_library, &state);
    *(bool *)has_bound = !range_is_empty(state.added);
    if (*(bool *)has_bound)
        dl_iterate_phdr(redirect_calls, NULL);
    if (*(bool *)has_bound && state.has_started)
        dl_iterate_phdr(say_if_wrapped, NULL);
    return 1;
}

/* Returns whether there was a new library. */
static bool look_for_libraries(void)
{
    bool has_bound = false;
    int saved_errno = errno;
    if (libc_is_glibc())
        dl_iterate_phdr(bind_new_libraries, &has_bound);
    errno = saved_errno;
    return has_bound;
}

/* The start-up code of every library calls this for gprof, once all is relocated and before its
 * constructors. Wrapping dlopen would come too late for those, and would change whose search path
 * it uses. */
EXPORT void __gmon_start__(void)
{
    look_for_libraries();
}

/* A program that is built for gprof has its own. Before this, a sanitizer may not have started, and
 * nothing can be said. */
__attribute__((constructor)) static void bind_at_start(void)
{
    look_for_libraries();
    state.has_started = true;
    if (state.added.end)
        dl_iterate_phdr(say_if_wrapped, NULL);
}

uint64_t bindings_count_loads(void)
{
    return state.loads;
}

void bindings_state_gaps(void)
{
    if (look_for_libraries())
        probe_state_gap(
            "a library of MPI, DAOS, io_uring or XRT was loaded unnoticed, as happens in "
            "programs built with -pg, so its calls are missing");
    if (state.has_failed)
        probe_state_gap(
            "a library of MPI, DAOS, io_uring or XRT was loaded twice or could not be changed in "
            "memory, so some of its calls may be missing");
}

static const struct binding *binding_with_wrapper(const void *address)
{
    if ((word)address - own_memory().start >= range_size(own_memory()))
        return NULL;
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++)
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
    for (struct binding *each = __start_weft_bindings; each < __stop_weft_bindings; each++)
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
