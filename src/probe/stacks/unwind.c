#include "probe/stacks/unwind.h"

enum {
    SMALLEST_PAGE = 4096,
    LONGEST_LEAP = 16 * SMALLEST_PAGE, /* over which the pages between are checked too */
    MOST_STEPS = 2 * DEEPEST_STACK,
};

static struct trie known_frames;
static __thread struct range readable_stack;

static struct stack_frame *add_frame(uint64_t key, uintptr_t address)
{
    const struct loaded_module *module = module_at(address);
    struct stack_frame *frame = module ? stack_frame_new(key) : NULL;
    if (!frame)
        return NULL;
    frame->module = module;
    frame->address = address;
    frame->rule = cfi_find_rule(&module->info, address);
    return trie_add(&known_frames, &frame->node);
}

/* Another module may come to lie at the address, whose frame then has the next key. */
static struct stack_frame *frame_at(uintptr_t address)
{
    for (uint64_t key = address;; key += 1ULL << 48) {
        struct stack_frame *frame = trie_find(&known_frames, key);
        if (!frame)
            return add_frame(key, address);
        if (frame->address == address && module_is_loaded(frame->module))
            return frame;
    }
}

static bool are_readable(struct range pages)
{
    while (!range_is_empty(pages) && is_readable(pages.start))
        pages.start += SMALLEST_PAGE;
    return range_is_empty(pages);
}

static bool reach_page(uintptr_t address)
{
    struct range page = range_at(address & -(uintptr_t)SMALLEST_PAGE, SMALLEST_PAGE),
                 *known = &readable_stack;
    if (page.start - known->end < LONGEST_LEAP &&
        are_readable((struct range){known->end, page.end}))
        known->end = page.end;
    else if (known->start - page.end < LONGEST_LEAP &&
             are_readable((struct range){page.start, known->start}))
        known->start = page.start;
    else if (!range_is_empty(page) && are_readable(page))
        *known = page;
    else
        return false;
    return true;
}

static bool load(uintptr_t address, uintptr_t *value)
{
    if (!address || address % sizeof *value ||
        (address - readable_stack.start >= range_size(readable_stack) && !reach_page(address)))
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

/* 0 if it is not known. */
static uintptr_t address_of(struct location location, struct registers registers, uintptr_t cfa)
{
    uintptr_t base = location.base == BASE_CFA  ? cfa
                     : location.base == BASE_SP ? registers.sp
                     : location.base == BASE_FP ? registers.fp
                                                : 0;
    return base ? base + (uintptr_t)location.offset : 0;
}

/* A caller's frame lies above, unless a signal handler has a stack of its own, or the function was
 * interrupted before it had a frame. */
static bool step(const struct unwind_rule *rule, struct registers *registers)
{
    struct registers caller = {registers->link, address_of(rule->cfa, *registers, 0), registers->fp,
                               0};
    bool is_linked = rule->return_address.base == BASE_UNCHANGED;
    if ((rule->is_cfa_stored && !load(caller.sp, &caller.sp)) ||
        (caller.sp + is_linked <= registers->sp && !rule->is_signal_frame) ||
        !(is_linked ? caller.pc
                    : load(address_of(rule->return_address, *registers, caller.sp), &caller.pc)))
        return false;
    if (rule->fp.base != BASE_UNCHANGED &&
        !load(address_of(rule->fp, *registers, caller.sp), &caller.fp))
        caller.fp = 0;
    caller.pc = code_address(caller.pc);
    *registers = caller;
    return true;
}

static bool leave_signal_handler(const struct stack_frame *frame, struct registers *registers)
{
    struct registers places;
    return (!frame || !frame->rule.function || frame->rule.is_signal_frame) &&
           find_signal_context(*registers, is_readable, &places) &&
           load(places.pc, &registers->pc) && load(places.sp, &registers->sp) &&
           load(places.fp, &registers->fp) && load(places.link, &registers->link);
}

bool unwind(struct registers registers, struct frame_list *frames)
{
    bool has_signal_frame = false, was_interrupted = false;
    struct range own = own_memory();
    frames->count = 0;
    for (size_t steps = 0; steps < MOST_STEPS && frames->count < DEEPEST_STACK; steps++) {
        struct stack_frame *frame = frame_at(registers.pc - !was_interrupted);
        if (leave_signal_handler(frame, &registers)) {
            has_signal_frame = was_interrupted = true;
            continue;
        }
        if (!frame)
            break;
        if (frame->address - own.start >= range_size(own))
            frames->items[frames->count++] = (struct listed_frame){.frame = frame};
        was_interrupted = frame->rule.is_signal_frame;
        has_signal_frame |= was_interrupted;
        if (!step(&frame->rule, &registers))
            break;
    }
    return has_signal_frame;
}
