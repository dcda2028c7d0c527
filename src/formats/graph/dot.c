/* DOT, by way of Graphviz's cgraph. That has no limits of its own: a few lines such as
 * `{…} -> {…} -> {…}` keep it busy for hours, and it cannot be interrupted. So it runs in a child
 * with a time limit. */
#include "formats/graph/graph.h"

#include "base/limits.h"

#include <cgraph.h>
#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const node_attributes[NODE_ATTRIBUTES] = {
    "type",        "opcode",   "datatype", "array",   "value",
    "const_value", "constVal", "float32",  "memName", "cmpMode"};
static const char *const edge_attributes[EDGE_ATTRIBUTES] = {"operand", "when", "depth", "dist",
                                                             "kind"};

/* cgraph's error callback has no context. */
static struct bytes complaints;

static int note_complaint(char *text)
{
    bytes_format(&complaints, "%s", text);
    return 0;
}

/* Warnings count too: each means that cgraph guessed. */
static bool check_complaints(struct error *error)
{
    if (complaints.size == 0)
        return true;
    const char *text = (const char *)complaints.data, *label_end = strstr(text, ": ");
    text = label_end ? label_end + 2 : text;
    if (strstr(text, "memory exhausted") || strstr(text, "nested more than"))
        return fail(error, "subgraphs nest deeper than the limit of %d, or a statement is too long",
                    DEEPEST_SUBGRAPH);
    return fail(error, "%.*s%s", (int)strcspn(text, "\n"), text,
                strstr(text, "badly delimited") ? "; put it in quotes" : "");
}

static bool nests_within(Agraph_t *graph, unsigned levels)
{
    for (Agraph_t *inner = agfstsubg(graph); inner; inner = agnxtsubg(inner))
        if (levels == 0 || !nests_within(inner, levels - 1))
            return false;
    return true;
}

/* With one letter added, lost or changed, or two exchanged. */
static bool is_misspelling(const char *name, const char *right)
{
    while (*name && tolower((unsigned char)*name) == *right)
        name++, right++;
    return (*name || *right) && ((*name && strcasecmp(name + 1, right) == 0) ||
                                 (*right && strcasecmp(name, right + 1) == 0) ||
                                 (*name && *right && strcasecmp(name + 1, right + 1) == 0) ||
                                 (*name && *right && name[1] && right[1] == *name &&
                                  name[1] == *right && strcasecmp(name + 2, right + 2) == 0));
}

/* Other attributes are Graphviz's or some tool's. Without these, a kernel would run, and wrongly.
 */
static const char *meant_by(const char *name)
{
    static const char *const optional[] = {"operand", "datatype", "depth"};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (is_misspelling(name, optional[i]))
            return optional[i];
    return NULL;
}

struct unread {
    const char *at, *end;
};

/* Newer versions of cgraph drop whatever they were given beyond the graph's last brace. */
static int give_text(void *context, char *buffer, int size)
{
    struct unread *source = context;
    int count = 0;
    while (count < size && source->at < source->end && (buffer[count++] = *source->at++) != '}')
        continue;
    return count;
}

static size_t line_at(const char *text, const char *place)
{
    size_t line = 1;
    while (text < place)
        line += *text++ == '\n';
    return line;
}

static bool read_graph(const char *text, size_t size, Agraph_t **graph, struct error *error)
{
    struct unread source = {text, text + size};
    static Agiodisc_t input = {.afread = give_text};
    static Agdisc_t discipline = {.id = &AgIdDisc, .io = &input};
    agseterrf(note_complaint);
    *graph = agread(&source, &discipline);
    if (!check_complaints(error))
        return false;
    const char *end = source.at;
    if (!*graph)
        return fail(error, "a kernel's file holds exactly one graph");
    if (agread(&source, &discipline) || complaints.size > 0)
        return fail(error,
                    "line %zu: there is more after the graph's end, but a kernel's file holds "
                    "exactly one graph",
                    line_at(text, end));
    if (!agisdirected(*graph))
        return fail(error, "a kernel is a digraph, with -> for its edges");
    /* To DOT a no-break space is a letter, so the attribute after one would be ignored. */
    for (int kind = AGRAPH; kind <= AGEDGE; kind++)
        for (Agsym_t *symbol = NULL; (symbol = agnxtattr(*graph, kind, symbol));) {
            if (strstr(symbol->name, "\u00a0") || strstr(symbol->name, "\u201c"))
                return fail(error, "there is no attribute \"%s\"", symbol->name);
            const char *meant = meant_by(symbol->name);
            if (meant)
                return fail(error, "there is no attribute \"%s\"; write \"%s\"", symbol->name,
                            meant);
        }
    return nests_within(*graph, DEEPEST_SUBGRAPH) ||
           fail(error, "subgraphs nest deeper than the limit of %d", DEEPEST_SUBGRAPH);
}

/* Without the spaces around them. Their names may be in any letter case. */
static bool copy_attributes(void *object, int kind, const char *const names[], size_t count,
                            char values[][NAME_SIZE], struct error *error)
{
    for (Agsym_t *symbol = NULL; (symbol = agnxtattr(agroot(object), kind, symbol));) {
        for (size_t i = 0; i < count; i++) {
            if (!names[i] || values[i][0] || strcasecmp(symbol->name, names[i]) != 0)
                continue;
            const char *value = agxget(object, symbol);
            while (isspace((unsigned char)*value))
                value++;
            size_t size = strlen(value);
            while (size > 0 && isspace((unsigned char)value[size - 1]))
                size--;
            if (size >= NAME_SIZE)
                return fail(error, "its %s has more than %d bytes", names[i], NAME_SIZE - 1);
            memcpy(values[i], value, size);
        }
    }
    return true;
}

/* cgraph numbers nodes and edges from 1, in the order of their first mention. */
static int in_order_of_file(const void *left, const void *right)
{
    Agedge_t *a = *(Agedge_t *const *)left, *b = *(Agedge_t *const *)right;
    return (AGSEQ(a) > AGSEQ(b)) - (AGSEQ(a) < AGSEQ(b));
}

static bool copy_edges(Agraph_t *parsed, struct graph *graph, struct error *error)
{
    static Agedge_t *edges[MAX_EDGES];
    size_t count = 0;
    for (Agnode_t *node = agfstnode(parsed); node; node = agnxtnode(parsed, node))
        for (Agedge_t *edge = agfstin(parsed, node); edge; edge = agnxtin(parsed, edge))
            edges[count++] = edge;
    qsort(edges, count, sizeof(void *), in_order_of_file);
    for (size_t i = 0; i < count; i++) {
        struct drawn_edge *edge =
            graph_add_edge(graph, AGSEQ(agtail(edges[i])) - 1, AGSEQ(aghead(edges[i])) - 1, error);
        if (!edge || !copy_attributes(edges[i], AGEDGE, edge_attributes, EDGE_ATTRIBUTES,
                                      edge->attributes, error))
            return fail_in(error, "an edge to node \"%s\"", agnameof(aghead(edges[i])));
    }
    return true;
}

bool dot_parse(const struct bytes *text, struct graph *graph, struct error *error)
{
    Agraph_t *parsed;
    if (!read_graph((char *)text->data, text->size, &parsed, error))
        return false;
    if (agnnodes(parsed) > MAX_NODES)
        return fail(error, "%d nodes are more than the limit of %d", agnnodes(parsed), MAX_NODES);
    if (agnedges(parsed) > MAX_EDGES)
        return fail(error, "%d edges are more than the limit of %d", agnedges(parsed), MAX_EDGES);
    snprintf(graph->name, sizeof graph->name, "%s", agnameof(parsed));
    for (Agnode_t *from = agfstnode(parsed); from; from = agnxtnode(parsed, from)) {
        struct drawn_node *node = graph_add_node(graph, agnameof(from), error);
        if (!node)
            return false;
        if (!copy_attributes(from, AGNODE, node_attributes, NODE_ATTRIBUTES, node->attributes,
                             error))
            return fail_in(error, "node \"%s\"", node->name);
    }
    return copy_edges(parsed, graph, error);
}

/* Shared between the child and its parent. */
struct answer {
    bool is_read;
    struct error error;
};

static void limit_processor_time(void)
{
    sigset_t expiry;
    sigemptyset(&expiry);
    sigaddset(&expiry, SIGPROF);
    sigprocmask(SIG_UNBLOCK, &expiry, NULL);
    signal(SIGPROF, SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_DOT_SECONDS}, NULL);
}

static bool ask_child(const struct bytes *text, struct graph *graph, struct answer *answer,
                      struct error *error)
{
    pid_t child = fork();
    if (child < 0)
        return fail_errno(error, "cannot start the DOT parser");
    if (child == 0) {
        limit_processor_time();
        answer->is_read = dot_parse(text, graph, &answer->error);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (answer->is_read)
        return true;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return fail(error, "the graph is too large: reading it takes more than the limit of %d s",
                    MOST_DOT_SECONDS);
    return fail(error, "%s", answer->error.text[0] ? answer->error.text : "the DOT parser crashed");
}

bool dot_read(const struct bytes *text, struct graph *graph, struct error *error)
{
    struct answer *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return fail(error, "out of memory");
    bool ok = ask_child(text, graph, answer, error);
    munmap(answer, sizeof *answer);
    return ok;
}
