#include "api/query.h"

#include "base/app/alloc.h"

#include <stdlib.h>

/* A pass over the files has all that these small tables need. */
static const struct dump *const by_products[BY_PRODUCTS] = {&jobs_dump, &findings_dump};

static void forget_by_products(struct weft_input *input)
{
    for (struct kept_rows *kept = input->kept; kept < input->kept + BY_PRODUCTS; kept++) {
        free(kept->rows);
        pool_free(&kept->pool);
        *kept = (struct kept_rows){0};
    }
}

static char **copy_list(const char *const list[])
{
    char **copy = NULL;
    size_t count = 0;
    for (; list && *list; list++)
        *APPEND(copy, count) = xstrdup(*list);
    *APPEND(copy, count) = NULL;
    return copy;
}

static void free_list(char **list)
{
    for (char **item = list; item && *item; item++)
        free(*item);
    free(list);
}

/* NULL unless the option is "NAME=VALUE". */
static const char *value_of(const char *option, const char *name)
{
    size_t length = strlen(name);
    return strncmp(option, name, length) == 0 && option[length] == '=' ? option + length + 1 : NULL;
}

static bool read_input_option(struct weft_input *input, const char *option, struct error *error)
{
    struct waveform_options *waveform = &input->reading.waveform;
    const struct {
        const char *name, **value;
    } known[] = {{"clock", &waveform->clock},
                 {"reset", &waveform->reset},
                 {"scope", &waveform->scope},
                 {"depth", &waveform->depth},
                 {"channels", &waveform->map}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (value_of(option, known[i].name))
            return (*known[i].value = value_of(option, known[i].name));
    return (value_of(option, "apart") && parse_flag(value_of(option, "apart"), &input->is_apart)) ||
           fail(error, "unknown option \"%s\"", option);
}

static struct input *open_files(const struct weft_input *input, char *const paths[],
                                struct error *error)
{
    struct input *files = xcalloc(1, sizeof *files);
    if (input_read(files, &input->reading, paths, SCAN_PAYLOADS, SURVEY_QUICK, error))
        return files;
    free(files);
    return NULL;
}

static void close_files(struct input *files)
{
    if (files)
        input_free(files);
    free(files);
}

struct weft_input *library_input_open(const char *const paths[], const char *const options[],
                                      struct error *error)
{
    struct weft_input *input = xcalloc(1, sizeof *input);
    *input = (struct weft_input){copy_list(paths), copy_list(options), .users = 1};
    bool is_open = input->paths[0] || fail(error, "no file was given");
    for (char **option = input->options; is_open && *option; option++)
        is_open = read_input_option(input, *option, error);
    if (!is_open || !(input->is_apart || (input->idle = open_files(input, input->paths, error)))) {
        library_input_release(input);
        return NULL;
    }
    for (size_t kind = 0; input->idle && kind < FLAW_KINDS; kind++)
        messages_add_all(&input->flaws[kind], input_flaws(input->idle, kind));
    return input;
}

void library_input_release(struct weft_input *input)
{
    if (--input->users > 0)
        return;
    close_files(input->idle);
    forget_by_products(input);
    for (size_t kind = 0; kind < FLAW_KINDS; kind++)
        messages_free(&input->flaws[kind]);
    free_list(input->paths);
    free_list(input->options);
    free(input);
}

static bool read_table_option(const char *option, struct dumping *dumping,
                              struct selection *selection, struct error *error)
{
    const struct dump *dump = dumping->dump;
    const char *value;
    for (enum criterion criterion = 0; criterion < CRITERIA; criterion++)
        if ((value = value_of(option, criterion_names[criterion])))
            return selection_add(selection, criterion, value, error);
    if ((value = value_of(option, "by")))
        return dump_grouped(&dumping->dump, value, error);
    if ((value = value_of(option, "type")) && dump == &buffers_dump)
        return typing_add(&dumping->typing, value, error);
    if ((value = value_of(option, "frames")) && (dump == &buffers_dump || dump == &frames_dump))
        return parse_window(value, &dumping->frames) ||
               fail(error, "--frames takes A-B, A- or A, not \"%s\"", value);
    if ((value = value_of(option, "window")) && dump_has_cycles(dump))
        return filter_read_window(&dumping->filter, value, error);
    return fail(error, "the table of %s has no option \"%s\"", dump->name, option);
}

/* The caller frees the selection, even on failure. */
static bool read_table_options(const struct query *query, struct dumping *dumping,
                               struct selection *selection, struct error *error)
{
    for (char **option = query->options; *option; option++)
        if (!query->keeps_by_products && !read_table_option(*option, dumping, selection, error))
            return false;
    return dump_takes_selection(dumping->dump, selection, error);
}

static size_t source_column_of(const struct dump *dump)
{
    size_t column = 0;
    while (column < dump->column_count && strcmp(dump->columns[column].name, "source") != 0)
        column++;
    return column;
}

bool query_begin(struct query *query, struct weft_input *input, const char *table,
                 const char *const options[], struct error *error)
{
    *query =
        (struct query){input, table ? dump_called(table) : NULL, .options = copy_list(options)};
    if (!input)
        return fail(error, "no input was given");
    input->users++;
    if (!query->dump)
        return fail(error, "there is no table \"%s\"", table ?: "");
    query->keeps_by_products = input->is_apart && query->dump == &files_dump && query->options[0] &&
                               strcmp(query->options[0], "keep=yes") == 0 && !query->options[1];
    struct dumping trial = dumping_of(query->dump, NULL, (struct row_sink){0});
    struct selection selection = {0};
    bool is_valid = read_table_options(query, &trial, &selection, error);
    selection_free(&selection);
    query->column_count = trial.dump->column_count;
    memcpy(query->columns, trial.dump->columns, query->column_count * sizeof *query->columns);
    query->source_column = source_column_of(trial.dump);
    if (input->is_apart && query->source_column == query->column_count)
        query->columns[query->column_count++] = (struct column){"source", LABELS};
    for (size_t kind = 0; kind < FLAW_KINDS; kind++)
        query->flaws[kind].keeps_all = input->is_apart;
    return is_valid;
}

struct passage {
    const struct query *query;
    struct row_sink rows;
    struct dumping dumping;
    const char *source; /* if it is read apart */
};

static bool pass_changes(const struct cell cells[], uint32_t changes, void *context)
{
    struct passage *passage = context;
    struct cell with_source[MAX_COLUMNS];
    if (passage->source) {
        cells = memcpy(with_source, cells, passage->dumping.dump->column_count * sizeof *cells);
        with_source[passage->query->source_column] = text_cell(passage->source);
    }
    give_changes(&passage->rows, cells, changes);
    passage->dumping.input->is_abandoned = passage->rows.is_sated;
    return !passage->rows.is_sated;
}

static bool pass_row(const struct cell cells[], void *passage)
{
    return pass_changes(cells, UINT32_MAX, passage);
}

static bool read_table(struct passage *passage, struct input *files, struct error *error)
{
    struct selection selection = {0};
    passage->dumping =
        dumping_of(passage->query->dump, files,
                   (struct row_sink){pass_row, passage, .take_changes = pass_changes});
    read_table_options(passage->query, &passage->dumping, &selection, error);
    passage->dumping.needs_findings = passage->query->keeps_by_products;
    files->is_abandoned = false;
    return input_select(files, selection, error) &&
           (dumping_run(&passage->dumping) || fail(error, "%s", passage->dumping.error.text));
}

static void add_flaw_of(const char *source, struct messages *flaws, const char *text)
{
    size_t length = strlen(source);
    bool is_named = strncmp(text, source, length) == 0 && strncmp(text + length, ": ", 2) == 0;
    messages_add(flaws, "%s: %s", source, is_named ? text + length + 2 : text);
}

struct keeping {
    struct kept_rows *kept;
    const struct dump *dump;
    const char *source;
};

static bool keep_row(const struct cell cells[], void *context)
{
    const struct keeping *work = context;
    struct pool *pool = &work->kept->pool;
    size_t count = work->dump->column_count;
    struct cell *row = *APPEND(work->kept->rows, work->kept->count) =
        pool_take(pool, (count + 1) * sizeof *row);
    for (size_t i = 0; i < count; i++)
        row[i] = cells[i].kind == CELL_TEXT
                     ? text_cell(pool_copy(pool, cells[i].text, strlen(cells[i].text)))
                     : cells[i];
    row[source_column_of(work->dump)] = text_cell(work->source);
    return true;
}

static void keep_by_products(struct weft_input *input, struct input *files, const char *source)
{
    for (size_t i = 0; i < BY_PRODUCTS; i++) {
        struct keeping work = {&input->kept[i], by_products[i], source};
        struct dumping dumping =
            dumping_of(work.dump, files, (struct row_sink){keep_row, .context = &work});
        work.dump->list_rest(&dumping);
    }
}

/* They are given once, and then belong to this query alone. */
static bool give_by_product(const struct query *query, struct row_sink *rows)
{
    for (size_t i = 0; i < BY_PRODUCTS; i++) {
        struct kept_rows kept = query->input->kept[i];
        if (query->dump != by_products[i] || query->options[0] || !kept.is_whole)
            continue;
        query->input->kept[i] = (struct kept_rows){0};
        for (size_t row = 0; row < kept.count; row++)
            give_changes(rows, kept.rows[row], UINT32_MAX);
        free(kept.rows);
        pool_free(&kept.pool);
        return true;
    }
    return false;
}

/* A file that cannot be read is damage. */
static void read_apart(struct query *query, struct passage *passage)
{
    for (char **path = query->input->paths; *path && !passage->rows.is_sated; path++) {
        struct error error;
        struct input *files = open_files(query->input, (char *[]){*path, NULL}, &error);
        passage->source = *path;
        if (!files || !read_table(passage, files, &error))
            add_flaw_of(*path, &query->flaws[FLAW_DAMAGE], error.text);
        else if (query->keeps_by_products)
            keep_by_products(query->input, files, *path);
        for (size_t kind = 0; files && kind < FLAW_KINDS; kind++)
            for (size_t i = 0; i < messages_shown(input_flaws(files, kind)); i++)
                add_flaw_of(*path, &query->flaws[kind], messages_at(input_flaws(files, kind), i));
        close_files(files);
    }
    for (size_t i = 0; query->keeps_by_products && i < BY_PRODUCTS; i++)
        query->input->kept[i].is_whole = !passage->rows.is_sated;
}

bool query_run(struct query *query, struct row_sink rows, struct error *error)
{
    struct weft_input *input = query->input;
    struct passage passage = {query, .rows = rows};
    if (query->keeps_by_products)
        forget_by_products(input);
    if (input->is_apart) {
        if (!give_by_product(query, &passage.rows))
            read_apart(query, &passage);
        return true;
    }
    struct input *files = input->idle ?: open_files(input, input->paths, error);
    if (!files)
        return false;
    input->idle = NULL;
    bool is_whole = read_table(&passage, files, error);
    for (size_t kind = 0; kind < FLAW_KINDS; kind++)
        messages_add_all(&query->flaws[kind], input_flaws(files, kind));
    close_files(input->idle);
    input->idle = files;
    return is_whole;
}

void query_end(struct query *query)
{
    for (size_t kind = 0; kind < FLAW_KINDS; kind++)
        messages_free(&query->flaws[kind]);
    free_list(query->options);
    if (query->input)
        library_input_release(query->input);
}
