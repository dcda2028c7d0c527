/* A kernel: a graph of nodes that pass streams of tokens. docs/kernels.md gives its meaning. */
#pragma once

#include "base/limits.h"
#include "sim/kernel/datatype.h"
#include "sim/kernel/operations.h"

enum {
    NAME_SIZE = 64,
    MAX_KERNEL_NAME = 48,
    SCRATCHPAD_SIZE = 4096,
};

/* The array that is XRT's control scratchpad instead of an argument. */
#define SCRATCHPAD_NAME "scratchpad"
/* What XRT knows the last argument by. */
#define COUNT_NAME "count"

#define SKIPPED_ADDRESS UINT32_MAX

/* Where an operand comes from. */
struct source {
    bool connected;
    uint8_t result; /* 1 for a branch's false side */
    uint16_t node;
    uint32_t depth; /* of the operand's FIFO; 0 leaves it to the fabric */
};

struct node {
    char name[NAME_SIZE];
    char array[NAME_SIZE];  /* for a load or store */
    char opcode[NAME_SIZE]; /* as the file has it; a packed kernel has none */
    const struct operation *operation;
    const struct datatype *datatype;
    uint32_t value; /* of a const; the first token of a carry or init */
    struct source operands[MAX_OPERANDS];
    uint32_t instruction; /* 1 + its place in the loop's body, if the file tells that */
    bool is_made_up;      /* its value or its operation */
    bool is_flat;         /* its addresses count bytes, in an array of 32-bit words */
    bool is_guarded;      /* at SKIPPED_ADDRESS it does nothing, and a load gives 0 */

    /* Derived by kernel_finish. */
    unsigned operand_count;
    unsigned argument; /* for a node that has one */
    bool is_float;     /* its result */
    bool is_constant;  /* it has one value, which is there for the taking any number of times */
    /* A bit for each operand that is its own latest result, by way of one carry or init. */
    unsigned fed_back;
    bool is_only_feedback; /* a carry or init that has no other use than that */
};

/* In the order in which a kernel takes them. */
enum argument_kind {
    ARGUMENT_INPUT,
    ARGUMENT_ARRAY,
    ARGUMENT_OUTPUT,
    ARGUMENT_SCALAR,
    ARGUMENT_SCRATCHPAD,
    ARGUMENT_NONE,
};

struct argument {
    const char *name;
    const struct datatype *datatype;
    enum argument_kind kind;
    bool is_written;
    bool is_mixed; /* a memory that has both integers and floats */
};

struct kernel {
    char name[NAME_SIZE];
    struct node *nodes;
    unsigned node_count;
    bool is_untyped; /* its integers and floats need not agree, since no result will be right */

    /* Derived by kernel_finish. */
    uint16_t *order; /* the nodes, each after those whose tokens it needs to start */
    struct argument arguments[MAX_KERNEL_ARGUMENTS];
    unsigned argument_count;
};

/* Starts a kernel of zeroed nodes. Free it with kernel_free, whether this fails or not. */
bool kernel_create(struct kernel *kernel, size_t node_count, struct error *error);
/* Checks the nodes and derives the rest. Errors name the node. */
bool kernel_finish(struct kernel *kernel, struct error *error);
void kernel_free(struct kernel *kernel);

unsigned kernel_count_role(const struct kernel *kernel, enum role role);
/* No stream paces it, so that it would fire for ever; or it is a carry, whose loop would. The count
 * ends it. */
bool node_is_counted(const struct kernel *kernel, const struct node *node);
/* Each carry and init puts one token into the graph that the end of a run leaves somewhere. More
 * than that on an operand means that streams of different lengths met, or that a loop never
 * started. */
unsigned kernel_spare_tokens(const struct kernel *kernel);
bool kernel_uses_scratchpad(const struct kernel *kernel);
/* How many arguments a program passes before the count: all but the scratchpad. */
unsigned kernel_passed_arguments(const struct kernel *kernel);

/* Of a carry or init. `constants` has the value of each node that is one. */
static inline uint32_t first_token(const struct node *node, const uint32_t constants[])
{
    return node->operand_count > 1 ? constants[node->operands[1].node] : node->value;
}

/* Whether the node can give its first token before this operand has any: what lets a loop start. */
static inline bool may_close_loop(const struct node *node, unsigned operand)
{
    return is_delay(node->operation) ? operand == 0
                                     : node->operation->role == ROLE_MERGE && operand > 0;
}

struct identifier {
    char text[NAME_SIZE + 2];
};

/* `name` in the letters that C allows. */
struct identifier identifier_for(const char *name);
/* The argument's name as XRT and the user get to see it. */
struct identifier argument_identifier(const struct argument *argument);

/* Puts the node's name before the message, and is false. */
static inline bool fail_at_node(struct error *error, const struct node *node)
{
    return fail_in(error, "node \"%s\"", node->name);
}
