/* usage: library_user FILE   Uses libweft in the ways that examples/table.c does not. */
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <weft/arrow.h>
#include <weft/weft.h>

static const char *const *paths;

static int count_row(const struct weft_value values[], size_t count, void *rows)
{
    (void)values, (void)count;
    ++*(size_t *)rows;
    return 0;
}

static int stop_at_once(const struct weft_value values[], size_t count, void *rows)
{
    return !count_row(values, count, rows);
}

static int read_within(const struct weft_value values[], size_t count, void *input)
{
    (void)values, (void)count;
    size_t rows = 0;
    weft_read(input, "frames", count_row, &rows, NULL);
    printf("%zu frames\n", rows);
    return 1;
}

static void *count_all(void *rows)
{
    struct weft_input *input = weft_open(paths, NULL, NULL);
    for (size_t i = 0; weft_table_name(i); i++)
        weft_read(input, weft_table_name(i), count_row, rows, NULL);
    weft_close(input);
    return NULL;
}

/* Each batch's first column is moved out, and outlasts the rest. */
static size_t count_streamed(struct weft_input *input, const char *table)
{
    struct ArrowArrayStream stream, unread;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    size_t rows = 0;
    weft_stream(input, table, NULL, NULL, NULL, &unread, NULL);
    weft_stream(input, table, NULL, NULL, NULL, &stream, NULL);
    stream.get_schema(&stream, &schema);
    schema.release(&schema);
    if (unread.get_next(&unread, &batch) == 0 && batch.release)
        batch.release(&batch);
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        struct ArrowArray first = *batch.children[0];
        batch.children[0]->release = NULL;
        batch.release(&batch);
        rows += (size_t)first.length;
        first.release(&first);
    }
    stream.release(&stream);
    unread.release(&unread);
    return rows;
}

static int stream_all(const char *option)
{
    struct weft_input *input = weft_open(paths, (const char *const[]){option, NULL}, NULL);
    size_t rows = 0;
    struct ArrowArrayStream keeping;
    if (weft_stream(input, "files", (const char *const[]){"keep=yes", NULL}, NULL, NULL, &keeping,
                    NULL) == 0) {
        for (struct ArrowArray batch; keeping.get_next(&keeping, &batch) == 0 && batch.release;)
            batch.release(&batch);
        keeping.release(&keeping);
    }
    for (size_t i = 0; weft_table_name(i); i++)
        rows += count_streamed(input, weft_table_name(i));
    weft_close(input);
    return printf("%zu\n", rows) < 0;
}

static int run_out_of_memory(void)
{
    struct weft_error error = {""};
    struct weft_input *input = weft_open(paths, NULL, &error);
    puts("opened");
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
    weft_read(input, "files", count_row, &(size_t){0}, &error);
    weft_close(input);
    puts(error.text);
    return 0;
}

int main(int argc, char **argv)
{
    paths = (const char *const[]){argv[1], NULL};
    if (argc > 2)
        return argv[2][0] == 'a' ? stream_all(argv[2]) : run_out_of_memory();
    size_t counts[3] = {0};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, count_all, &counts[i]);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    struct weft_error error;
    struct weft_input *input = weft_open(paths, (const char *const[]){"reset=none", NULL}, &error);
    weft_read(input, "cycles", stop_at_once, &counts[2], &error);
    printf("%s %zu %zu %zu\n", weft_version(), counts[0], counts[1], counts[2]);
    weft_read(input, "frames", read_within, input, &error);
    if (weft_read(input, "chairs", count_row, counts, &error) != 0)
        puts(error.text);
    if (!weft_open(paths, (const char *const[]){"colour=red", NULL}, &error))
        puts(error.text);
    weft_close(input);
    return 0;
}
