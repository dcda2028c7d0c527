/* The stacks of some streams of a recording. Equal ones are kept once. Zeroed but for `recording`
 * is empty. */
#pragma once

#include "base/containers/idmap.h"
#include "base/text/text.h"
#include "stacks/read/code_place.h"
#include "store/read/recording.h"

struct stack {
    /* Its call site: the innermost frame in the user's own code, as "path:line" if that is known.
     * These are set by stack_set_name. */
    const char *site, *function;
    size_t count;
    const struct code_place *places[]; /* the innermost first */
};

struct stack_set {
    struct recording *recording;
    struct idmap places, stacks; /* by their content */
    struct idmap by_number;
    struct pool pool;
};

void stack_set_add(struct stack_set *set, const struct stream *stream);
/* NULL if the stream has none of that number. */
const struct stack *stack_set_find(const struct stack_set *set, const struct stream *stream,
                                   uint64_t number);

enum naming {
    NAMING_LATER,
    NAMING_AT_ONCE, /* then a module needs no build id to be taken for the one that ran */
};

/* Once all are added: names their code as the recording has stored it, or else by the modules'
 * files. */
void stack_set_name(struct stack_set *set, enum naming naming);

/* As a stack's `site`. `line` may be NULL. The caller frees it. */
char *site_text(const struct code_place *place, const struct source_line *line);
void stack_set_free(struct stack_set *set);
