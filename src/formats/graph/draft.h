/* A kernel on its way from a graph. Its first nodes are the graph's, and helpers follow. Errors
 * name the node. */
#pragma once

#include "formats/graph/dialects.h"
#include "formats/graph/notes.h"

struct link {
    uint16_t from, to;
    enum link_kind kind;
    int operand;
    bool is_false; /* from a branch's false side; or a predicate that must not hold */
    bool is_vague;
    uint32_t distance; /* in iterations */
    uint32_t depth;
};

enum {
    MOST_ARMS = 16,
    LONGEST_GUARD = 16,
};

/* The links that lead to a phi, or to one operand. */
struct arms {
    unsigned count;
    struct link links[MOST_ARMS];
};

/* The iterations in which a node has a value: those in which all these conditions are as stated. */
struct guard {
    unsigned count;
    struct condition {
        uint16_t node;
        bool is_false;
    } conditions[LONGEST_GUARD];
};

/* What is known of a node besides what the kernel keeps. */
struct part {
    const struct drawn_node *drawn; /* NULL for a helper */
    enum form form;
    uint64_t rank;      /* in the program's order */
    struct link *links; /* those that lead to it */
    unsigned link_count;
    bool has_users, is_invariant, is_connected;
    bool has_datatype; /* else it is inferred */
    struct guard guard;
};

enum omission {
    NO_VALUE,
    NO_OPERAND,
    NO_FIRST_VALUE,
    NO_CHOICE,
    NO_PLACE,
    NO_DETAIL,
    NO_MEANING,
    OMISSIONS,
};

struct draft {
    const struct graph *graph;
    const struct dialect *dialect;
    const struct simulated_on *simulation;
    struct kernel_notes *notes;
    struct error *error;

    /* The last is written over and over once the limit is passed. */
    struct node nodes[MAX_NODES + 1];
    struct part parts[MAX_NODES + 1];
    unsigned node_count;
    struct link links[MAX_EDGES];
    struct loop_head {
        unsigned phi;
        struct arms arms;
    } * heads;
    size_t head_count;
    uint64_t random;
    struct omitted {
        unsigned count;
        struct bytes examples;
    } omitted[OMISSIONS];
};

static inline struct source result_of(unsigned node)
{
    return (struct source){.connected = true, .node = (uint16_t)node};
}

/* A helper, which is named after the node that it serves. */
struct source draft_add(struct draft *draft, unsigned owner, const char *operation, size_t count,
                        const struct source operands[]);
struct source draft_add_constant(struct draft *draft, unsigned owner, uint32_t value);

/* For something that the graph leaves out, whose cause the caller has put in the error. */
bool draft_may_assume(struct draft *draft, enum omission what);
/* Keeps an example for the user. */
PRINTF_LIKE(3) void draft_assume(struct draft *draft, enum omission what, const char *example, ...);
/* Both of those, for a constant that is made up. */
bool draft_assume_constant(struct draft *draft, enum omission what, unsigned owner,
                           struct source *constant);
void draft_state_assumptions(struct draft *draft);

/* The steps, in order. */
bool draft_read(struct draft *draft);
bool draft_find_loops(struct draft *draft);
bool draft_connect(struct draft *draft);
bool draft_finish(struct draft *draft, struct kernel *kernel);
