/* Small programs that use streams. It is also built with _FORTIFY_SOURCE. "in" has 10,000 lines of
 * ten bytes. usage: stdio_cases CASE */
#include <locale.h>
#include <sys/wait.h>
#include <wchar.h>

#include "cases.h"

/* A size that the compiler does not know makes it call the fortified functions. */
static volatile int ten = 10;

static FILE *open_stream(const char *path, const char *mode)
{
    FILE *stream = fopen(path, mode);
    require(stream != NULL);
    return stream;
}

static void reads_by_every_call(void)
{
    FILE *in = open_stream("in", "r");
    char text[32], *line = NULL;
    size_t size = 0;
    require(fread(text, 1, ten, in) == 10 && fread_unlocked(text, 5, ten / 5, in) == 2);
    require(fgets(text, 2 * ten, in) && fgets_unlocked(text, 2 * ten, in));
    require(getline(&line, &size, in) == 10 && getdelim(&line, &size, '\n', in) == 10);
    require(fscanf(in, "%20s", text) == 1 && fgetc(in) == '\n');
    require(ungetc('?', in) == '?' && getc(in) == '?');
    require(fseek(in, -20, SEEK_END) == 0 && fread(data, 1, 1000, in) == 20 && fgetc(in) == EOF);
    rewind(in);
    require(fread(data, 1, 50000, in) == 50000 && fclose(in) == 0);
    require(read(open("in", O_RDONLY), text, ten) == 10 && pread(3, text, ten, 5) == 10);
    free(line);
}

static void writes_by_every_call(void)
{
    FILE *out = open_stream("out", "w");
    data[ten] = 0;
    require(fwrite(data, 1, ten, out) == 10 && fwrite_unlocked(data, 1, ten, out) == 10);
    require(fputs(data, out) >= 0 && fputs_unlocked(data, out) >= 0);
    require(fprintf(out, "%5d%5.1f", ten, 0.5 * ten) == 10 && fputc('x', out) == 'x' &&
            fflush(out) == 0);
    require(fseek(out, 100, SEEK_SET) == 0 && fwrite(data, 1, 20000, out) == 20000 &&
            fclose(out) == 0);
    printf("%d\n", ten);
    puts(data);
}

/* Neither stream is closed, or flushed. */
static void copies_by_macros(void)
{
    FILE *in = open_stream("in", "r"), *out = open_stream("out", "w");
    for (int i = 0; i < 54321; i++) {
        __putc_unlocked_body(__getc_unlocked_body(in), out);
        if (i == 1000)
            require(fputs("between", out) >= 0);
    }
}

static void updates_in_place(void)
{
    FILE *both = open_stream("in", "r+");
    require(fread(data, 1, 25, both) == 25 && fseek(both, 0, SEEK_CUR) == 0);
    require(fwrite(data, 1, 5, both) == 5 && fflush(both) == 0 && fread(data, 1, 7, both) == 7 &&
            fclose(both) == 0);
    both = open_stream("in", "a+");
    require(fread(data, 1, 3, both) == 3 && fseek(both, 0, SEEK_CUR) == 0 &&
            fwrite(data, 1, 4, both) == 4 && fclose(both) == 0);
}

static void mixes_with_posix(void)
{
    FILE *out = fdopen(create("out"), "w");
    require(out && fwrite(data, 1, 10, out) == 10 && fflush(out) == 0);
    require(write(fileno(out), data, 20) == 20 && fwrite(data, 1, 30, out) == 30);
    require(freopen("second", "w", out) && fwrite(data, 1, 40, out) == 40 && fclose(out) == 0);
}

static void uses_wide_characters(void)
{
    require(setlocale(LC_ALL, "C.UTF-8") != NULL);
    FILE *out = open_stream("out", "w"), *in = open_stream("in", "r");
    for (int i = 0; i < 1000; i++)
        require(fwprintf(out, L"\u00e9\u20ac%d", i % 10) == 3);
    while (fgetwc(in) != WEOF)
        continue;
}

static void forks_with_a_full_buffer(void)
{
    FILE *out = open_stream("out", "w");
    require(fwrite(data, 1, 10, out) == 10);
    if (fork() > 0)
        wait(NULL);
}

static void *print_lines(void *stream)
{
    for (int i = 0; i < 5000; i++)
        require(fprintf(stream, "%9d\n", i) == 10);
    return NULL;
}

static void shares_between_threads(void)
{
    in_threads(4, print_lines, open_stream("out", "w"));
}

static void bursts_and_trickles(void)
{
    FILE *out = open_stream("out", "w");
    print_lines(out);
    for (int i = 0; i < 40; i++)
        require(usleep(2000) == 0 && fprintf(out, "%9d\n", i) == 10);
}

static void has_no_file(void)
{
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size), *fixed = fmemopen(data, 100, "r");
    require(fprintf(memory, "%d", ten) == 2 && fclose(memory) == 0 && fgetc(fixed) == 'x' &&
            fclose(fixed) == 0);
    free(text);
}

static void maps_its_stream(void)
{
    FILE *in = open_stream("in", "rm");
    int fd = fileno(in), ends[2];
    require(fread(data, 1, 100, in) == 100 && fclose(in) == 0);
    require(pipe(ends) == 0 && ends[0] == fd && write(ends[1], data, 9) == 9 &&
            read(fd, data, 9) == 9);
}

static void fills_the_disk(void)
{
    FILE *out = open_stream("/dev/full", "w");
    require(fwrite(data, 1, ten, out) == 10 && fflush(out) == EOF);
    require(fgetc(out) == EOF);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(reads_by_every_call),
                                             CASE(writes_by_every_call),
                                             CASE(copies_by_macros),
                                             CASE(updates_in_place),
                                             CASE(mixes_with_posix),
                                             CASE(uses_wide_characters),
                                             CASE(forks_with_a_full_buffer),
                                             CASE(shares_between_threads),
                                             CASE(has_no_file),
                                             CASE(maps_its_stream),
                                             CASE(fills_the_disk),
                                             CASE(bursts_and_trickles),
                                             {0}};
    return run_case(cases, argc, argv);
}
