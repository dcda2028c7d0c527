/* What a node can do. docs/kernels.md describes each operation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_OPERANDS = 3,
    MAX_RESULTS = 2,
    MAX_OPERATIONS = 64,
};

/* How a node takes and gives tokens. All arithmetic shares ROLE_COMPUTE. */
enum role {
    ROLE_COMPUTE,
    ROLE_CONST,
    ROLE_PARAM,
    ROLE_COUNT,
    ROLE_INDEX,
    ROLE_INPUT,
    ROLE_OUTPUT,
    ROLE_LOAD,
    ROLE_STORE,
    ROLE_CARRY,
    ROLE_INIT,
    ROLE_BRANCH,
    ROLE_MERGE,
};

/* The letters in which an operation's types are written. */
enum type_letter {
    TYPE_NOTHING = '-',
    TYPE_INTEGER = 'i',
    TYPE_FLOAT = 'f',
    TYPE_DECLARED = 'd', /* what the node's datatype is */
    TYPE_PASSED = 'p',   /* what operand 1 is */
    TYPE_ORDER = 'o',    /* optional, of any type, and only waited for */
    TYPE_FIRST = 'c',    /* optional, a constant of the declared type: the first token */
};

/* Computes `count` results from as many tokens of each operand. */
typedef void compute_function(uint32_t *restrict results, const uint32_t *const operands[],
                              size_t count);

struct operation {
    const char *name;
    const char *operands; /* a type letter each */
    char result;
    bool divides; /* the caller must see that operand 1 is not zero */
    enum role role;
    compute_function *compute;
    unsigned latency; /* in cycles, unless a fabric says otherwise; 0 is 1 */
};

/* Stands in for an operation that weft cannot compute. It waits for its operands, and gives 1. */
#define UNKNOWN_OPERATION "?"

/* Letter case is ignored. NULL if there is none of that name. */
const struct operation *operation_find(const char *name);
/* Below MAX_OPERATIONS. */
unsigned operation_number(const struct operation *operation);
/* NULL past the last. */
const struct operation *operation_numbered(unsigned number);

static inline bool is_unknown(const struct operation *operation)
{
    return operation == operation_find(UNKNOWN_OPERATION);
}

static inline bool is_optional(char letter)
{
    return letter == TYPE_ORDER || letter == TYPE_FIRST;
}

/* Its first token needs no operand to arrive. */
static inline bool is_delay(const struct operation *operation)
{
    return operation->role == ROLE_CARRY || operation->role == ROLE_INIT;
}

static inline bool is_access(const struct operation *operation)
{
    return operation->role == ROLE_LOAD || operation->role == ROLE_STORE;
}

static inline unsigned operation_result_count(const struct operation *operation)
{
    return operation->role == ROLE_BRANCH ? 2 : operation->result != TYPE_NOTHING;
}
