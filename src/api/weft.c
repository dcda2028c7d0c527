#include "base/app/alloc.h"
#include "tables/dump.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <weft/weft.h>

struct weft_input {
    struct input input;
    bool is_busy; /* being read; or for good, once memory has run out amid that */
};

/* What a call has been asked, and its answer. */
struct request {
    struct weft_input *input;
    const char *const *paths, *const *options;
    const char *table;
    weft_row_function *take;
    void *context;
    size_t column_count;
    struct error error;
};

/* The readers keep a decompressor between them. A row's function may call the library again. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static jmp_buf *way_out;

static void leave_for_lack_of_memory(void)
{
    longjmp(*way_out, 1);
}

static bool perform_or_leave(bool (*work)(struct request *request), struct request *request,
                             jmp_buf *here)
{
    if (setjmp(*here))
        return fail(&request->error, "out of memory");
    return work(request);
}

static bool perform(bool (*work)(struct request *request), struct request *request,
                    struct weft_error *error)
{
    pthread_mutex_lock(&turn);
    jmp_buf here, *outer = way_out;
    way_out = &here;
    on_lack_of_memory = leave_for_lack_of_memory;
    bool is_done = perform_or_leave(work, request, &here);
    way_out = outer;
    pthread_mutex_unlock(&turn);
    if (!is_done && error)
        snprintf(error->text, sizeof error->text, "%s", request->error.text);
    return is_done;
}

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

static bool read_option(const char *text, struct waveform_options *options, struct error *error)
{
    const struct {
        const char *start, **value;
    } known[] = {{"clock=", &options->clock},
                 {"reset=", &options->reset},
                 {"scope=", &options->scope},
                 {"depth=", &options->depth},
                 {"channels=", &options->map}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strncmp(text, known[i].start, strlen(known[i].start)) == 0) {
            *known[i].value = text + strlen(known[i].start);
            return true;
        }
    }
    return fail(error, "unknown option \"%s\"", text);
}

static bool open_input(struct request *request)
{
    struct input_options options = {0};
    if (!request->paths || !request->paths[0])
        return fail(&request->error, "no file was given");
    for (const char *const *option = request->options; option && *option; option++)
        if (!read_option(*option, &options.waveform, &request->error))
            return false;
    request->input = xcalloc(1, sizeof *request->input);
    return input_read(&request->input->input, &options, (char *const *)request->paths,
                      SCAN_PAYLOADS, SURVEY_QUICK, &request->error);
}

struct weft_input *weft_open(const char *const paths[], const char *const options[],
                             struct weft_error *error)
{
    struct request request = {.paths = paths, .options = options};
    if (perform(open_input, &request, error))
        return request.input;
    free(request.input);
    return NULL;
}

static bool close_input(struct request *request)
{
    if (!request->input->is_busy) {
        input_free(&request->input->input);
        free(request->input);
    }
    return true;
}

void weft_close(struct weft_input *input)
{
    if (input)
        perform(close_input, &(struct request){.input = input}, NULL);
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
    for (size_t i = 0; i < request->column_count; i++)
        values[i] = value_of(&cells[i]);
    return request->take(values, request->column_count, request->context) == 0;
}

static bool read_table(struct request *request)
{
    const struct dump *dump = request->table ? dump_called(request->table) : NULL;
    if (!dump)
        return fail(&request->error, "there is no table \"%s\"", request->table ?: "");
    if (!request->input || !request->take)
        return fail(&request->error, "no input or no function was given");
    if (request->input->is_busy)
        return fail(&request->error, "the input is being read already, or has run out of memory");
    struct dumping dumping = dumping_of(dump, &request->input->input,
                                        (struct row_sink){pass_row_on, .context = request});
    request->column_count = dump->column_count;
    request->input->is_busy = true;
    bool is_whole = dumping_run(&dumping);
    request->input->is_busy = false;
    request->error = dumping.error;
    return is_whole;
}

int weft_read(struct weft_input *input, const char *table, weft_row_function *take, void *context,
              struct weft_error *error)
{
    return perform(read_table, &(struct request){input, .table = table, take, context}, error) ? 0
                                                                                               : -1;
}

const char *weft_flaw(struct weft_input *input, enum weft_flaw kind, size_t index)
{
    if (!input || (unsigned)kind > WEFT_LEFT_OUT)
        return NULL;
    const struct messages *lists[] = {&input->input.recording.damage, &input->input.gaps,
                                      &input->input.left_out};
    pthread_mutex_lock(&turn);
    const char *text = index < messages_shown(lists[kind]) ? messages_at(lists[kind], index) : NULL;
    pthread_mutex_unlock(&turn);
    return text;
}
