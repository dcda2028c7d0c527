#include "formats/waveform/hierarchy.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/range.h"
#include "base/text/text.h"
#include "store/format/hash.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    WIDEST_SIGNAL = 1 << 16,
    MOST_WORDS = 8,
};

struct declaring {
    struct hierarchy *hierarchy;
    struct vcd_text *text;
    uint32_t open[DEEPEST_SCOPE + 1], depth;
    struct idmap scopes_by_name; /* a scope may be opened again */
    char line[LONGEST_SIGNAL_NAME];
    char *words[MOST_WORDS];
    size_t word_count;
};

/* Copies the words up to $end, since they may be on several lines. */
static bool read_section(struct declaring *work, size_t least_count, const char *form)
{
    char *end = work->line;
    work->word_count = 0;
    for (struct word word; vcd_text_word(work->text, &word);) {
        if (is_word(word, "$end"))
            return work->word_count >= least_count ||
                   vcd_text_reject(work->text, "it is not %s $end", form);
        if (work->word_count == MOST_WORDS ||
            word.size >= (size_t)(work->line + LONGEST_SIGNAL_NAME - end))
            return vcd_text_reject(work->text, "it is not %s $end, in up to %d characters", form,
                                   LONGEST_SIGNAL_NAME);
        work->words[work->word_count++] = end;
        end = mempcpy(end, word.text, word.size);
        *end++ = 0;
    }
    return false;
}

static char *joined_from(struct declaring *work, size_t first, char *out)
{
    char *end = out;
    *end = 0;
    for (size_t i = first; i < work->word_count; i++)
        end = stpcpy(end, work->words[i] + (*work->words[i] == '\\'));
    return out;
}

static uint32_t *new_number(struct hierarchy *hierarchy, struct idmap *map, uint64_t key)
{
    uint32_t *number = pool_take(&hierarchy->pool, sizeof *number);
    require_memory(idmap_put(map, key, number));
    return number;
}

static bool open_scope(struct declaring *work)
{
    struct hierarchy *hierarchy = work->hierarchy;
    char name[LONGEST_SIGNAL_NAME];
    if (!read_section(work, 1, "$scope KIND NAME"))
        return false;
    if (work->depth == DEEPEST_SCOPE)
        return vcd_text_reject(work->text, "scopes nest deeper than the limit of %d",
                               DEEPEST_SCOPE);
    uint32_t parent = work->open[work->depth++];
    size_t length = strlen(joined_from(work, 1, name));
    if (length == 0 ||
        (work->depth == 1 && (strcmp(name, "TOP") == 0 || strcmp(name, "$rootio") == 0))) {
        work->open[work->depth] = parent;
        return true;
    }
    uint64_t key = checksum_of(name, length) + parent;
    uint32_t *number = idmap_get(&work->scopes_by_name, key);
    if (!number) {
        *(number = new_number(hierarchy, &work->scopes_by_name, key)) =
            (uint32_t)hierarchy->scope_count;
        struct scope outer = hierarchy->scopes[parent];
        bool is_module = parent == ROOT || strcasecmp(work->words[0], "module") == 0 ||
                         strcasecmp(work->words[0], "vhdl_architecture") == 0;
        *APPEND(hierarchy->scopes, hierarchy->scope_count) =
            (struct scope){pool_copy(&hierarchy->pool, name, length), parent,
                           outer.depth + is_module, is_module ? *number : outer.module};
    }
    work->open[work->depth] = *number;
    return true;
}

/* Takes "[7:0]" off the end of the name. */
static void take_range(char *name, struct variable *variable)
{
    char *bracket = strrchr(name, '['), *colon, *end;
    if (!bracket)
        return;
    long left = strtol(bracket + 1, &colon, 10),
         right = *colon == ':' ? strtol(colon + 1, &end, 10) : 0;
    if (*colon != ':' || strcmp(end, "]") != 0)
        return;
    variable->left = (int32_t)left;
    variable->right = (int32_t)right;
    *bracket = 0;
}

uint32_t *hierarchy_long_id(const struct hierarchy *hierarchy, struct word id)
{
    return idmap_get(&hierarchy->by_long_id, checksum_of(id.text, id.size));
}

static uint32_t signal_for(struct hierarchy *hierarchy, const char *id_text, uint32_t width)
{
    struct word id = {id_text, strlen(id_text)};
    uint32_t *signal =
        hierarchy_id(hierarchy, id)
            ?: new_number(hierarchy, &hierarchy->by_long_id, checksum_of(id.text, id.size));
    if (*signal == NO_SIGNAL) {
        *signal = (uint32_t)hierarchy->signal_count;
        APPEND(hierarchy->signals, hierarchy->signal_count)->width = width;
    }
    return *signal;
}

static bool declare_variable(struct declaring *work)
{
    static const char *const without_bits[] = {"real",   "realtime", "shortreal", "real_parameter",
                                               "string", "event",    "parameter"};
    struct hierarchy *hierarchy = work->hierarchy;
    char name[LONGEST_SIGNAL_NAME];
    uint64_t width;
    if (!read_section(work, 4, "$var KIND WIDTH ID NAME"))
        return false;
    invariant(work->word_count >= 4);
    if (!parse_count(work->words[1], &width))
        return vcd_text_reject(work->text, "\"%.40s\" is no width", work->words[1]);
    if (hierarchy->variable_count + hierarchy->signal_count >= 2 * MOST_VARIABLES)
        return vcd_text_reject(work->text, "it has more than the limit of %d variables",
                               MOST_VARIABLES);
    for (size_t i = 0; i < COUNT_OF(without_bits); i++)
        width =
            width > WIDEST_SIGNAL || strcasecmp(work->words[0], without_bits[i]) == 0 ? 0 : width;
    struct variable variable = {.scope = work->open[work->depth],
                                signal_for(hierarchy, work->words[2], (uint32_t)width),
                                .left = (int32_t)width - 1,
                                .is_register = strcasecmp(work->words[0], "reg") == 0};
    if (width == 0 || width_of(hierarchy, &variable) == 0)
        return true;
    take_range(joined_from(work, 3, name), &variable);
    const char *written = pool_copy(&hierarchy->pool, name, strlen(name));
    variable.name = variable.folded = written;
    for (char *at = name; *at; at++)
        *at = (char)tolower((uint8_t)*at);
    if (strcmp(name, written) != 0)
        variable.folded = pool_copy(&hierarchy->pool, name, strlen(name));
    *APPEND(hierarchy->variables, hierarchy->variable_count) = variable;
    return true;
}

static bool declare(struct declaring *work, struct word keyword)
{
    char timescale[LONGEST_SIGNAL_NAME];
    if (is_word(keyword, "$var"))
        return declare_variable(work);
    if (is_word(keyword, "$scope"))
        return open_scope(work);
    if (is_word(keyword, "$timescale"))
        return read_section(work, 0, "$timescale TIME") &&
               snprintf(work->hierarchy->timescale, sizeof work->hierarchy->timescale, "%.31s",
                        joined_from(work, 0, timescale)) >= 0;
    if (keyword.size == 0 || *keyword.text != '$')
        return vcd_text_reject(work->text, "\"%.*s\" is no declaration",
                               (int)min_u64(keyword.size, 40), keyword.text);
    work->depth -= work->depth > 0 && is_word(keyword, "$upscope");
    return vcd_text_skip_section(work->text);
}

static int by_scope_and_name(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    return a->scope != b->scope ? (a->scope > b->scope) - (a->scope < b->scope)
                                : strcmp(a->folded, b->folded) ?: strcmp(a->name, b->name);
}

bool hierarchy_read(struct hierarchy *hierarchy, struct vcd_text *text, struct error *error)
{
    *hierarchy = (struct hierarchy){
        .by_short_id = xcalloc((size_t)ID_DIGITS * ID_DIGITS * ID_DIGITS, sizeof(uint32_t))};
    APPEND(hierarchy->scopes, hierarchy->scope_count)->name = "";
    while (hierarchy->signal_count <= ALWAYS_HIGH)
        APPEND(hierarchy->signals, hierarchy->signal_count)->width = 1;
    struct declaring work = {hierarchy, .text = text};
    bool is_complete = false;
    for (struct word word; !is_complete && vcd_text_word(text, &word);) {
        bool is_last = is_word(word, "$enddefinitions");
        /* Migen goes straight on to the values. */
        is_complete = is_word(word, "$dumpvars") || (declare(&work, word) && is_last);
    }
    idmap_free(&work.scopes_by_name);
    if (hierarchy->variable_count)
        qsort(hierarchy->variables, hierarchy->variable_count, sizeof *hierarchy->variables,
              by_scope_and_name);
    if (!is_complete)
        vcd_text_reject(text, "it is cut off");
    return is_complete || fail(error, "%s, among the declarations", text->flaw.text);
}

void hierarchy_free(struct hierarchy *hierarchy)
{
    free(hierarchy->scopes);
    free(hierarchy->variables);
    free(hierarchy->signals);
    free(hierarchy->by_short_id);
    free(hierarchy->by_ending);
    idmap_free(&hierarchy->by_long_id);
    pool_free(&hierarchy->pool);
}
