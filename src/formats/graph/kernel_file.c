#include "formats/graph/kernel_file.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/os/say.h"
#include "base/text/text_file.h"
#include "formats/graph/draft.h"

#include <stdlib.h>
#include <sys/mman.h>

bool kernel_from_graph(const struct graph *graph, const struct simulated_on *simulation,
                       struct kernel *kernel, struct kernel_notes *notes, struct error *error)
{
    const struct dialect *dialect = dialect_of(graph, error);
    if (!dialect)
        return false;
    debug(DEBUG_INPUT, "the graph is taken for one of %s's", dialect->name);
    struct draft *draft = xcalloc(1, sizeof *draft);
    draft->graph = graph;
    draft->dialect = dialect;
    draft->simulation = simulation;
    draft->notes = notes;
    draft->error = error;
    draft->random = simulation ? simulation->mesh->seed : 0;
    bool ok = draft_read(draft) && draft_find_loops(draft) && draft_connect(draft) &&
              draft_finish(draft, kernel);
    draft_state_assumptions(draft);
    free(draft->heads);
    free(draft);
    return ok;
}

static bool read_graph(const struct bytes *text, struct graph *graph, struct error *error)
{
    const char *start = (const char *)text->data;
    if (text->size == 0)
        return fail(error, "the file is empty");
    start += strspn(start, " \t\n");
    return (*start == '<'   ? morpher_read
            : *start == '[' ? cgra_mapper_read
                            : dot_read)(text, graph, error);
}

static void name_after_file(struct kernel *kernel, const char *path)
{
    const char *file = basename(path), *extension = strrchr(file, '.');
    char stem[NAME_SIZE];
    snprintf(stem, sizeof stem, "%.*s", extension ? (int)(extension - file) : NAME_SIZE, file);
    memcpy(kernel->name, identifier_for(stem).text, sizeof kernel->name - 1);
}

bool kernel_read(const char *path, const struct simulated_on *simulation, struct kernel *kernel,
                 struct kernel_notes *notes, struct error *error)
{
    *kernel = (struct kernel){0};
    *notes = (struct kernel_notes){0};
    struct bytes text = {0};
    struct graph *graph =
        mmap(NULL, sizeof *graph, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_memory(graph != MAP_FAILED);
    bool ok = file_read_text(path, LARGEST_KERNEL_FILE, &text, error) &&
              ((read_graph(&text, graph, error) &&
                kernel_from_graph(graph, simulation, kernel, notes, error)) ||
               fail_with_lookalikes(error, (char *)text.data) || fail_in(error, "%s", path));
    name_after_file(kernel, path);
    munmap(graph, sizeof *graph);
    bytes_free(&text);
    return ok;
}
