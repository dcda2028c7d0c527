/* A place in the program that has been seen on a stack. A forked child inherits them. */
#pragma once

#include "probe/loader/modules.h"
#include "probe/stacks/cfi.h"
#include "stacks/record/rows.h"

struct stack_frame {
    struct trie_node node;
    uint32_t number, declared_in; /* these two change inside the probe; the latter is an epoch */
    const struct loaded_module *module; /* NULL for one of Python's */
    uintptr_t address;                  /* within its call */
    struct unwind_rule rule;
};

/* Innermost first. */
struct frame_list {
    size_t count;
    struct listed_frame {
        struct stack_frame *frame;
        const char *code; /* for Python: its code object, valid until the call returns */
        int32_t instruction;
        bool is_entry; /* the interpreter was entered to run it */
    } items[DEEPEST_STACK];
};

/* Zeroed; NULL once there are too many. */
struct stack_frame *stack_frame_new(uint64_t key);
