#include "probe/stacks/python.h"

#include "base/macros.h"
#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "probe/core/core.h"

enum {
    NONE = -1,
    OBJECT_TYPE = 8,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    STRING_IS_COMPACT = 1 << 5,
    STRING_IS_ASCII = 1 << 6,
    FIRST_SHIM_OWNER = 3, /* such a frame only marks where the interpreter was entered */
    CODE_TAG = 1,
    FIRST_MINOR_VERSION = 9,
};

/* Offsets in bytes, as each version's headers give them. */
static const struct layout {
    int16_t thread_frame, cframe_frame; /* the second, if the first leads to a _PyCFrame */
    int16_t previous, code, instruction, is_entry, owner;
    int16_t instructions; /* in a code object, if `instruction` is an address and no index */
    int16_t instruction_size, path, name, first_line, ascii_size, compact_size;
} layouts[] = {
    // clang-format off
    {24, NONE, 24, 32, 104, NONE, NONE, NONE, 1, 104, 112, 40, 48, 72}, /* 3.9 */
    {24, NONE, 24, 32, 96,  NONE, NONE, NONE, 2, 104, 112, 40, 48, 72},
    {56, 8,    48, 32, 56,  68,   NONE, 184,  1, 112, 128, 72, 48, 72},
    {56, 0,    8,  0,  56,  NONE, 70,   192,  1, 112, 128, 68, 40, 56},
    {72, NONE, 8,  0,  56,  NONE, 70,   200,  1, 112, 128, 68, 40, 56},
    {72, NONE, 8,  0,  56,  NONE, 74,   208,  1, 112, 128, 68, 40, 56}, /* 3.14 */
    // clang-format on
};

static struct interpreter {
    const struct layout *layout; /* NULL if it cannot be read */
    const void *evaluator, *code_type;
    const char *(*thread_state)(void);
    int (*is_finalizing)(void), (*line_of)(const char *code, int instruction);
} python;
static const struct loaded_module *_Atomic python_module; /* set once the above is */
static atomic_int readers;
static struct trie known_frames;

static const char *pointer_at(const char *object, int offset)
{
    return *(const char *const *)(object + offset);
}

static void *address_in(const struct elf_object *object, const char *name)
{
    const ElfW(Sym) *symbol = elf_object_symbol(object, name);
    return symbol ? (void *)(object->info->dlpi_addr + symbol->st_value) : NULL;
}

/* Builds without the GIL, and some for debugging, have larger objects. */
static const struct layout *layout_of(const struct elf_object *object)
{
    const unsigned long *version = address_in(object, "Py_Version");
    unsigned long minor = version                                 ? *version >> 16 ^ 0x300
                          : address_in(object, "Py_NewRef")       ? 10
                          : address_in(object, "PyFrame_GetCode") ? 9
                                                                  : 0;
    bool is_usual = python.code_type && python.thread_state && python.is_finalizing &&
                    python.line_of &&
                    pointer_at(python.code_type, OBJECT_TYPE) == address_in(object, "PyType_Type");
    return is_usual && minor - FIRST_MINOR_VERSION < COUNT_OF(layouts)
               ? &layouts[minor - FIRST_MINOR_VERSION]
               : NULL;
}

static void examine(const struct loaded_module *module)
{
    static atomic_bool has_found;
    struct elf_object object = elf_object_of(&module->info);
    const void *evaluator = address_in(&object, "_PyEval_EvalFrameDefault");
    if (!evaluator || atomic_exchange(&has_found, true))
        return;
    python = (struct interpreter){NULL,
                                  evaluator,
                                  address_in(&object, "PyCode_Type"),
                                  address_in(&object, "PyGILState_GetThisThreadState"),
                                  address_in(&object, "Py_IsFinalizing")
                                      ?: address_in(&object, "_Py_IsFinalizing"),
                                  address_in(&object, "PyCode_Addr2Line")};
    python.layout = layout_of(&object);
    python_module = module;
}

/* A frame that has a number has been through here before. */
static bool is_in_python(const struct frame_list *frames)
{
    for (size_t i = 0; !python_module && i < frames->count; i++)
        if (!__atomic_load_n(&frames->items[i].frame->number, __ATOMIC_RELAXED))
            examine(frames->items[i].frame->module);
    return python_module && python.layout && module_is_loaded(python_module);
}

/* The address of a code object may be used again, so the key has more. */
static struct stack_frame *frame_for(const char *code, int32_t instruction)
{
    const struct layout *layout = python.layout;
    const char *path = pointer_at(code, layout->path), *name = pointer_at(code, layout->name);
    const uint64_t parts[] = {(uintptr_t)code,
                              (uint32_t)instruction,
                              *(const uint32_t *)(code + layout->first_line),
                              (uintptr_t)path,
                              (uintptr_t)pointer_at(path, STRING_LENGTH),
                              (uintptr_t)pointer_at(name, STRING_LENGTH),
                              (uintptr_t)name};
    uint64_t key = checksum_of(parts, sizeof parts);
    struct stack_frame *frame = trie_find(&known_frames, key);
    if (frame)
        return frame;
    frame = stack_frame_new(key);
    return frame ? trie_add(&known_frames, &frame->node) : NULL;
}

static const char *innermost_frame(void)
{
    const struct layout *layout = python.layout;
    const char *thread = python.is_finalizing() ? NULL : python.thread_state();
    const char *frame =
        thread ? __atomic_load_n((char *const *)(thread + layout->thread_frame), __ATOMIC_ACQUIRE)
               : NULL;
    if (!frame || python.is_finalizing()) /* then the thread's state may have been freed */
        return NULL;
    return layout->cframe_frame == NONE ? frame : pointer_at(frame, layout->cframe_frame);
}

static void list_frames(struct frame_list *list)
{
    const struct layout *layout = python.layout;
    list->count = 0;
    for (const char *frame = innermost_frame(); frame && list->count < DEEPEST_STACK;
         frame = pointer_at(frame, layout->previous)) {
        if (layout->owner != NONE && frame[layout->owner] >= FIRST_SHIM_OWNER) {
            if (list->count > 0)
                list->items[list->count - 1].is_entry = true;
            continue;
        }
        const char *code = (const char *)((uintptr_t)pointer_at(frame, layout->code) & ~CODE_TAG);
        if (!code || pointer_at(code, OBJECT_TYPE) != python.code_type)
            return;
        int32_t instruction =
            layout->instructions == NONE
                ? *(const int32_t *)(frame + layout->instruction) * layout->instruction_size
                : (int32_t)(pointer_at(frame, layout->instruction) - code - layout->instructions);
        bool is_entry = layout->is_entry == NONE ? layout->owner == NONE : frame[layout->is_entry];
        list->items[list->count] =
            (struct listed_frame){frame_for(code, instruction), code, instruction, is_entry};
        list->count += list->items[list->count].frame != NULL;
    }
}

static void append(struct frame_list *list, const struct listed_frame *item)
{
    if (list->count < DEEPEST_STACK)
        list->items[list->count++] = *item;
}

/* Each native frame of the evaluator stands for Python's frames up to the next entry. What is left
 * over, because the compiler split the evaluator or the walk ended early, goes outermost. */
static void weave(const struct frame_list *native, const struct frame_list *own,
                  struct frame_list *woven)
{
    size_t taken = 0, outermost = native->count;
    for (size_t i = 0; i < native->count; i++)
        outermost = native->items[i].frame->module == python_module ? i : outermost;
    woven->count = 0;
    for (size_t i = 0; i <= native->count; i++) {
        const struct stack_frame *frame = i < native->count ? native->items[i].frame : NULL;
        if (frame && frame->module != python_module)
            append(woven, &native->items[i]);
        bool takes =
            i == outermost || (frame && frame->rule.function == (uintptr_t)python.evaluator);
        for (; takes && taken < own->count; taken++) {
            append(woven, &own->items[taken]);
            takes = i == outermost || !own->items[taken].is_entry;
        }
    }
}

bool python_weave(struct frame_list *frames)
{
    struct frame_list native, own;
    if (!is_in_python(frames))
        return false;
    readers++;
    list_frames(&own);
    if (own.count == 0) {
        python_finish_reading();
        return false;
    }
    native.count = frames->count;
    memcpy(native.items, frames->items, frames->count * sizeof *frames->items);
    weave(&native, &own, frames);
    return true;
}

void python_finish_reading(void)
{
    readers--;
}

/* A forked child may have inherited a reader that is not there. */
void python_await_readers(void)
{
    if (readers <= 0 || !python.is_finalizing())
        return;
    for (uint64_t deadline = clock_now() + NS_PER_SECOND; readers > 0; KERNEL(sched_yield, 0))
        if (clock_now() > deadline)
            readers = 0;
}

/* In UTF-8, but for the surrogates that stand for a path's other bytes. */
static char *put_character(char *out, uint32_t character)
{
    int more = character < 0x80 || character - 0xdc80 < 0x80 ? 0
               : character < 0x800                           ? 1
               : character < 0x10000                         ? 2
                                                             : 3;
    *out++ = (char)(more ? 0xff80 >> more | character >> 6 * more : character);
    while (more-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return out;
}

static char *put_string(char *out, const char *string)
{
    const char *end = out + PYTHON_TEXTS_SIZE / 2 - sizeof "\U0010ffff";
    unsigned state = (uint8_t)string[STRING_STATE], width = state >> 2 & 7;
    size_t length = state & STRING_IS_COMPACT ? (uintptr_t)pointer_at(string, STRING_LENGTH) : 0;
    struct cursor characters =
        cursor_over(string + (state & STRING_IS_ASCII ? python.layout->ascii_size
                                                      : python.layout->compact_size),
                    length * width);
    while (characters.left && out < end)
        out = put_character(out, (uint32_t)cursor_uint(&characters, width));
    *out++ = 0;
    return out;
}

size_t python_describe(const struct listed_frame *frame, char texts[PYTHON_TEXTS_SIZE],
                       uint64_t *line)
{
    int number = python.line_of(frame->code, frame->instruction);
    *line = number > 0 ? (uint64_t)number : 0;
    char *path = put_string(texts, pointer_at(frame->code, python.layout->name));
    return (size_t)(put_string(path, pointer_at(frame->code, python.layout->path)) - texts);
}
