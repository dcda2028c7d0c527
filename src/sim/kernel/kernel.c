#include "sim/kernel/kernel.h"

#include <stdlib.h>

bool kernel_create(struct kernel *kernel, size_t node_count, struct error *error)
{
    *kernel = (struct kernel){0};
    if (node_count == 0)
        return fail(error, "the graph has no nodes");
    if (node_count > MAX_NODES)
        return fail(error, "%zu nodes are more than the limit of %d", node_count, MAX_NODES);
    kernel->nodes = calloc(node_count, sizeof *kernel->nodes);
    kernel->order = calloc(node_count, sizeof *kernel->order);
    if (!kernel->nodes || !kernel->order)
        return fail(error, "out of memory");
    kernel->node_count = (unsigned)node_count;
    return true;
}

void kernel_free(struct kernel *kernel)
{
    free(kernel->nodes);
    free(kernel->order);
    *kernel = (struct kernel){0};
}

static bool check_source(const struct kernel *kernel, struct source source, struct error *error)
{
    if (source.node >= kernel->node_count)
        return fail(error, "an operand comes from a node that does not exist");
    const struct node *from = &kernel->nodes[source.node];
    if (source.result < operation_result_count(from->operation))
        return true;
    return fail(error, "an operand comes from the %s \"%s\", which has no %s",
                from->operation->name, from->name, source.result ? "false side" : "result");
}

static bool check_operands(const struct kernel *kernel, struct node *node, struct error *error)
{
    const char *letters = node->operation->operands;
    node->operand_count = 0;
    for (unsigned i = 0; letters[i]; i++) {
        if (!node->operands[i].connected && is_optional(letters[i]))
            break;
        if (!node->operands[i].connected)
            return fail(error, "%s lacks operand %u", node->operation->name, i);
        if (!check_source(kernel, node->operands[i], error))
            return false;
        node->operand_count++;
    }
    return true;
}

enum progress {
    UNSEEN,
    WAITING,
    PLACED,
};

/* The first node that `node` needs and that is not placed yet, or -1. */
static int unplaced_source(const struct node *node, const uint8_t *progress)
{
    for (unsigned i = 0; i < node->operand_count; i++)
        if (!may_close_loop(node, i) && progress[node->operands[i].node] != PLACED)
            return node->operands[i].node;
    return -1;
}

/* Depth first, without recursion: this runs on the stacks of the user's threads. */
static bool sort_nodes(struct kernel *kernel, struct error *error)
{
    uint8_t progress[MAX_NODES] = {UNSEEN};
    uint16_t path[MAX_NODES];
    unsigned placed = 0;
    for (unsigned root = 0; root < kernel->node_count; root++) {
        unsigned depth = 0;
        if (progress[root] == UNSEEN)
            path[depth++] = (uint16_t)root;
        while (depth > 0) {
            uint16_t current = path[depth - 1];
            progress[current] = WAITING;
            int next = unplaced_source(&kernel->nodes[current], progress);
            if (next < 0) {
                progress[current] = PLACED;
                kernel->order[placed++] = path[--depth];
            } else if (progress[next] == UNSEEN) {
                path[depth++] = (uint16_t)next;
            } else {
                error_set(error, "it is on a cycle with no carried value; add a carry node");
                return fail_at_node(error, &kernel->nodes[next]);
            }
        }
    }
    return true;
}

static const struct node *source_of(const struct kernel *kernel, const struct node *node,
                                    unsigned operand)
{
    return &kernel->nodes[node->operands[operand].node];
}

static bool letter_is_float(const struct kernel *kernel, const struct node *node, char letter)
{
    if (letter == TYPE_PASSED)
        return source_of(kernel, node, 1)->is_float;
    return letter == TYPE_FLOAT ||
           ((letter == TYPE_DECLARED || letter == TYPE_FIRST) && node->datatype->is_float);
}

static bool is_constant(const struct kernel *kernel, const struct node *node)
{
    for (unsigned i = 0; i < node->operand_count; i++)
        if (!source_of(kernel, node, i)->is_constant)
            return false;
    enum role role = node->operation->role;
    return role == ROLE_COMPUTE || role == ROLE_CONST || role == ROLE_PARAM || role == ROLE_COUNT;
}

static bool check_types(const struct kernel *kernel, struct node *node, struct error *error)
{
    static const char *const names[] = {"an integer", "a float"};
    for (unsigned i = 0; i < node->operand_count; i++) {
        char letter = node->operation->operands[i];
        const struct node *from = source_of(kernel, node, i);
        if (letter == TYPE_FIRST && !from->is_constant)
            return fail(error, "its first token must be a constant or a parameter, unlike \"%s\"",
                        from->name);
        if (letter != TYPE_ORDER && !kernel->is_untyped &&
            from->is_float != letter_is_float(kernel, node, letter))
            return fail(error, "operand %u of this %s must be %s%s, but \"%s\" gives %s", i,
                        node->operation->name, names[!from->is_float],
                        letter == TYPE_DECLARED ? " to suit its datatype" : "", from->name,
                        names[from->is_float]);
    }
    return true;
}

static enum argument_kind argument_kind_of(const struct node *node)
{
    switch (node->operation->role) {
    case ROLE_INPUT:
        return ARGUMENT_INPUT;
    case ROLE_OUTPUT:
        return ARGUMENT_OUTPUT;
    case ROLE_PARAM:
        return ARGUMENT_SCALAR;
    case ROLE_LOAD:
    case ROLE_STORE:
        return strcasecmp(node->array, SCRATCHPAD_NAME) == 0 ? ARGUMENT_SCRATCHPAD : ARGUMENT_ARRAY;
    default:
        return ARGUMENT_NONE;
    }
}

/* The argument that an earlier load or store of the same array made, or else the next free one. */
static unsigned place_of_argument(const struct kernel *kernel, enum argument_kind kind,
                                  const char *name)
{
    for (unsigned i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind == kind &&
            (kind == ARGUMENT_SCRATCHPAD ||
             (kind == ARGUMENT_ARRAY && strcmp(kernel->arguments[i].name, name) == 0)))
            return i;
    return kernel->argument_count;
}

static bool add_argument(struct kernel *kernel, struct node *node, struct error *error)
{
    enum argument_kind kind = argument_kind_of(node);
    bool is_array = kind == ARGUMENT_ARRAY || kind == ARGUMENT_SCRATCHPAD;
    const char *name = is_array ? node->array : node->name;
    if (is_array && !name[0])
        return fail(error, "this %s names no array; add array=NAME", node->operation->name);
    node->argument = place_of_argument(kernel, kind, name);
    if (node->argument == MAX_KERNEL_ARGUMENTS)
        return fail(error, "a kernel has at most %d arguments", MAX_KERNEL_ARGUMENTS);

    struct argument *argument = &kernel->arguments[node->argument];
    const struct datatype *type =
        node->is_flat && !node->datatype->is_float ? datatype_find("int") : node->datatype;
    if (node->argument == kernel->argument_count) {
        *argument = (struct argument){.name = name, .datatype = type, .kind = kind};
        kernel->argument_count++;
    }
    argument->is_written |= kind == ARGUMENT_OUTPUT || node->operation->role == ROLE_STORE;
    if ((node->is_flat || kernel->is_untyped) && argument->datatype->size == type->size) {
        argument->is_mixed |= argument->datatype->is_float != type->is_float;
        argument->datatype = type->is_float ? argument->datatype : type;
        return true;
    }
    return argument->datatype == type || fail(error, "array \"%s\" is %s here and %s elsewhere",
                                              name, node->datatype->name, argument->datatype->name);
}

static bool collect_arguments(struct kernel *kernel, struct error *error)
{
    for (enum argument_kind kind = 0; kind < ARGUMENT_NONE; kind++)
        for (struct node *node = kernel->nodes; node < kernel->nodes + kernel->node_count; node++)
            if (argument_kind_of(node) == kind && !add_argument(kernel, node, error))
                return fail_at_node(error, node);
    return true;
}

static bool check_each(struct kernel *kernel,
                       bool (*check)(const struct kernel *, struct node *, struct error *),
                       struct error *error)
{
    for (unsigned i = 0; i < kernel->node_count; i++)
        if (!check(kernel, &kernel->nodes[i], error))
            return fail_at_node(error, &kernel->nodes[i]);
    return true;
}

static void find_feedback(struct kernel *kernel)
{
    struct node *nodes = kernel->nodes, *end = nodes + kernel->node_count;
    for (struct node *node = nodes; node < end; node++) {
        for (unsigned i = 0; node->operation->role == ROLE_COMPUTE && i < node->operand_count;
             i++) {
            struct node *from = &nodes[node->operands[i].node];
            if (is_delay(from->operation) && source_of(kernel, from, 0) == node) {
                node->fed_back |= 1U << i;
                from->is_only_feedback = true;
            }
        }
    }
    for (const struct node *node = nodes; node < end; node++)
        for (unsigned i = 0; i < node->operand_count; i++)
            nodes[node->operands[i].node].is_only_feedback &= node->fed_back >> i & 1;
}

bool kernel_finish(struct kernel *kernel, struct error *error)
{
    if (!check_each(kernel, check_operands, error) || !collect_arguments(kernel, error) ||
        !sort_nodes(kernel, error))
        return false;
    for (unsigned i = 0; i < kernel->node_count; i++) {
        struct node *node = &kernel->nodes[kernel->order[i]];
        node->is_float = letter_is_float(kernel, node, node->operation->result);
        node->is_constant = is_constant(kernel, node);
    }
    find_feedback(kernel);
    return check_each(kernel, check_types, error);
}

unsigned kernel_count_role(const struct kernel *kernel, enum role role)
{
    unsigned count = 0;
    for (unsigned i = 0; i < kernel->node_count; i++)
        count += kernel->nodes[i].operation->role == role;
    return count;
}

bool node_is_counted(const struct kernel *kernel, const struct node *node)
{
    enum role role = node->operation->role;
    unsigned pacing = role == ROLE_CARRY ? 0 : role == ROLE_MERGE ? 1 : node->operand_count;
    for (unsigned i = 0; i < pacing; i++)
        if (!source_of(kernel, node, i)->is_constant)
            return false;
    return true;
}

unsigned kernel_spare_tokens(const struct kernel *kernel)
{
    return kernel_count_role(kernel, ROLE_CARRY) + kernel_count_role(kernel, ROLE_INIT);
}

bool kernel_uses_scratchpad(const struct kernel *kernel)
{
    unsigned count = kernel->argument_count;
    return count > 0 && kernel->arguments[count - 1].kind == ARGUMENT_SCRATCHPAD;
}

unsigned kernel_passed_arguments(const struct kernel *kernel)
{
    return kernel->argument_count - kernel_uses_scratchpad(kernel);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

struct identifier identifier_for(const char *name)
{
    struct identifier identifier = {0};
    char *out = identifier.text;
    if (!name[0] || is_digit(name[0]))
        *out++ = '_';
    for (size_t i = 0; name[i] && i < NAME_SIZE; i++) {
        int lower = name[i] | 0x20;
        *out++ = (char)(is_digit(name[i]) || (lower >= 'a' && lower <= 'z') ? name[i] : '_');
    }
    return identifier;
}

struct identifier argument_identifier(const struct argument *argument)
{
    bool clashes = strcmp(argument->name, COUNT_NAME) == 0;
    return identifier_for(clashes ? COUNT_NAME "_" : argument->name);
}
