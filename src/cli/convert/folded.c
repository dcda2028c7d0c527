/* Stacks as flame-graph tools read them: a line for each, with its frames from the outermost on and
 * then its nanoseconds. */
#include "base/app/alloc.h"
#include "cli/convert/convert.h"
#include "input/sites.h"

#include <inttypes.h>
#include <stdlib.h>

struct folded_stack {
    uint64_t time;
    char text[];
};

struct folding {
    struct idmap by_text;
    struct folded_stack **stacks;
    size_t count;
    struct pool pool;
};

/* The format has no way to quote. */
static void append_frame(struct bytes *text, const struct code_place *place,
                         const struct source_line *line)
{
    size_t start = text->size;
    char *offset = site_text(place, NULL);
    bytes_format(text, "%s", line && *line->function ? line->function : offset);
    free(offset);
    if (line && *line->path)
        bytes_format(text, " (%s:%" PRIu64 ")", line->path, line->line);
    for (size_t i = start; i < text->size; i++)
        if (text->data[i] == ';' || text->data[i] < ' ')
            text->data[i] = '?';
    bytes_format(text, ";");
}

static void fold(const struct call_site *site, void *context)
{
    struct folding *work = context;
    const struct stack *stack = site->sum->stack;
    struct bytes text = {0};
    for (size_t i = stack ? stack->count : 0; i-- > 0;) {
        const struct code_place *place = stack->places[i];
        for (size_t k = max_u64(place->line_count, 1); k-- > 0;)
            append_frame(&text, place, place->line_count ? &place->lines[k] : NULL);
    }
    bytes_format(&text, "%s%s %s", stack ? "" : "[not sampled];", site->module, site->operation);
    require_memory(!text.failed);
    uint64_t key = checksum_of(text.data, text.size);
    struct folded_stack *folded = idmap_get(&work->by_text, key);
    if (!folded) {
        folded = pool_take(&work->pool, sizeof *folded + text.size + 1);
        memcpy(folded->text, text.data, text.size);
        require_memory(idmap_put(&work->by_text, key, *APPEND(work->stacks, work->count) = folded));
    }
    folded->time += u64_of((double)site->sum->figures[FIGURE_TIME] * site->own_share);
    bytes_free(&text);
}

static void fold_job(struct io_job *job, size_t number, void *work)
{
    (void)number;
    each_call_site(job, fold, work);
}

/* A file's kind is told by its first line, which must not be too long for that. */
static int shortest_first(const void *left, const void *right)
{
    const char *a = (*(struct folded_stack *const *)left)->text,
               *b = (*(struct folded_stack *const *)right)->text;
    return strlen(a) != strlen(b) ? (strlen(a) > strlen(b)) - (strlen(a) < strlen(b))
                                  : strcmp(a, b);
}

bool convert_to_folded(struct conversion *work)
{
    struct folding folding = {0};
    input_survey_storage(&work->input, &(struct storage_visitor){fold_job, .context = &folding,
                                                                 .needs_no_sums = true});
    if (folding.count > 0)
        qsort(folding.stacks, folding.count, sizeof(void *), shortest_first);
    for (size_t i = 0; i < folding.count; i++)
        if (folding.stacks[i]->time)
            fprintf(work->stream, "%s %" PRIu64 "\n", folding.stacks[i]->text,
                    folding.stacks[i]->time);
    free(folding.stacks);
    idmap_free(&folding.by_text);
    pool_free(&folding.pool);
    return folding.count > 0 ||
           fail(&work->error, "%s has no stacks: only a recording made without --stacks off has",
                work->input.paths[0]);
}
