#include "api/query.h"
#include "api/turn.h"

/* What a call has been asked, and its answer. */
struct request {
    struct weft_input *input;
    const char *const *paths, *const *options;
    const char *table;
    weft_row_function *take;
    void *context;
    struct query query;
};

const char *weft_version(void)
{
    return WEFT_VERSION;
}

const char *weft_table_name(size_t index)
{
    const struct dump *const *dump = all_dumps;
    for (; *dump && index > 0; index--)
        dump++;
    return *dump ? (*dump)->name : NULL;
}

const char *weft_column_name(const char *table, size_t index)
{
    const struct dump *dump = table ? dump_called(table) : NULL;
    return dump && index < dump->column_count ? dump->columns[index].name : NULL;
}

static bool open_input(void *context, struct error *error)
{
    struct request *request = context;
    return (request->input = library_input_open(request->paths, request->options, error));
}

struct weft_input *weft_open(const char *const paths[], const char *const options[],
                             struct weft_error *error)
{
    struct request request = {.paths = paths, .options = options};
    return perform(open_input, &request, error) ? request.input : NULL;
}

void weft_close(struct weft_input *input)
{
    turn_take();
    if (input)
        library_input_release(input);
    turn_give();
}

static struct weft_value value_of(const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_EMPTY:
        return (struct weft_value){.kind = WEFT_EMPTY};
    case CELL_TEXT:
        return (struct weft_value){WEFT_TEXT, .as.text = cell->text};
    case CELL_COUNT:
        return (struct weft_value){WEFT_UNSIGNED, .as.unsigned_number = cell->count};
    case CELL_INTEGER:
        return (struct weft_value){WEFT_SIGNED, .as.signed_number = cell->integer};
    default:
        return (struct weft_value){WEFT_REAL, .as.real = cell->real};
    }
}

static bool pass_row_on(const struct cell cells[], void *context)
{
    const struct request *request = context;
    struct weft_value values[MAX_COLUMNS];
    for (size_t i = 0; i < request->query.column_count; i++)
        values[i] = value_of(&cells[i]);
    return request->take(values, request->query.column_count, request->context) == 0;
}

static bool read_table(void *context, struct error *error)
{
    struct request *request = context;
    struct query *query = &request->query;
    bool is_whole = query_begin(query, request->input, request->table, NULL, error) &&
                    (request->take || fail(error, "no function was given")) &&
                    query_run(query, (struct row_sink){pass_row_on, .context = request}, error);
    for (size_t kind = 0; request->input && kind < FLAW_KINDS; kind++)
        messages_add_all(&request->input->flaws[kind], &query->flaws[kind]);
    query_end(query);
    return is_whole;
}

int weft_read(struct weft_input *input, const char *table, weft_row_function *take, void *context,
              struct weft_error *error)
{
    struct request request = {input, .table = table, take, context};
    return perform(read_table, &request, error) ? 0 : -1;
}

const char *weft_flaw(struct weft_input *input, enum weft_flaw kind, size_t index)
{
    if (!input || (unsigned)kind > WEFT_LEFT_OUT)
        return NULL;
    turn_take();
    const struct messages *flaws = &input->flaws[kind];
    const char *text = index < messages_shown(flaws) ? messages_at(flaws, index) : NULL;
    turn_give();
    return text;
}
