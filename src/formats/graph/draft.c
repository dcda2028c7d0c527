#include "formats/graph/draft.h"

#include "base/app/alloc.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    EXAMPLES_SHOWN = 4,
};

static const struct {
    const char *remedy, *assumption;
} omissions[OMISSIONS] = {
    [NO_VALUE] = {"makes one up", "values for constants that have none"},
    [NO_OPERAND] = {"makes it a constant", "constants for operands that have no edge"},
    [NO_FIRST_VALUE] = {"makes one up", "values for the first iteration"},
    [NO_CHOICE] = {"waits for all, and takes the first", "the first input, where no edge chooses"},
    [NO_PLACE] = {"leaves it out", "no effect from a constant that has no free operand"},
    [NO_DETAIL] = {"guesses", "a meaning where the graph is vague"},
    [NO_MEANING] = {"or --set latency.OPCODE=N times it without results",
                    "the result 1 from operations that weft cannot compute"},
};

struct source draft_add(struct draft *draft, unsigned owner, const char *operation, size_t count,
                        const struct source operands[])
{
    unsigned index = draft->node_count <= MAX_NODES ? draft->node_count++ : MAX_NODES;
    struct node node = {.operation = operation_find(operation), .datatype = datatype_find("int")};
    snprintf(node.name, sizeof node.name, "%.48s_%s%u", draft->nodes[owner].name, operation, index);
    for (size_t i = 0; i < count; i++)
        node.operands[i] = operands[i];
    draft->nodes[index] = node;
    draft->parts[index] = (struct part){.is_invariant = node.operation->role == ROLE_CONST};
    return result_of(index);
}

struct source draft_add_constant(struct draft *draft, unsigned owner, uint32_t value)
{
    struct source constant = draft_add(draft, owner, "const", 0, NULL);
    draft->nodes[constant.node].value = value;
    return constant;
}

bool draft_may_assume(struct draft *draft, enum omission what)
{
    struct error cause = *draft->error;
    return draft->simulation &&
           (draft->simulation->may_assume ||
            fail(draft->error, "%.800s; --random-inputs %s", cause.text, omissions[what].remedy));
}

void draft_assume(struct draft *draft, enum omission what, const char *example, ...)
{
    struct omitted *omitted = &draft->omitted[what];
    char text[3 * NAME_SIZE];
    va_list arguments;
    va_start(arguments, example);
    vsnprintf(text, sizeof text, example, arguments);
    va_end(arguments);
    if (omitted->count++ < EXAMPLES_SHOWN)
        bytes_format(&omitted->examples, "%s%s", omitted->count > 1 ? ", " : "", text);
}

bool draft_assume_constant(struct draft *draft, enum omission what, unsigned owner,
                           struct source *constant)
{
    if (!draft_may_assume(draft, what))
        return false;
    *constant = draft_add_constant(draft, owner, make_up_number(&draft->random));
    draft->nodes[constant->node].is_made_up = true;
    draft_assume(draft, what, "%u for %s", draft->nodes[constant->node].value,
                 draft->nodes[owner].name);
    return true;
}

void draft_state_assumptions(struct draft *draft)
{
    for (enum omission what = 0; what < OMISSIONS; what++) {
        struct omitted *omitted = &draft->omitted[what];
        if (omitted->count > EXAMPLES_SHOWN)
            bytes_format(&omitted->examples, " and %u more", omitted->count - EXAMPLES_SHOWN);
        require_memory(!omitted->examples.failed);
        if (omitted->count)
            messages_add(&draft->notes->assumed, "%s: %s", omissions[what].assumption,
                         (char *)omitted->examples.data);
        bytes_free(&omitted->examples);
    }
}
