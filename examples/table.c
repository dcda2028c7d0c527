/* usage: table TABLE FILE...   Prints a table with libweft, with tabs between its columns.
 * cc table.c $(pkg-config --cflags --libs weft) -o table */
#include <inttypes.h>
#include <stdio.h>
#include <weft/weft.h>

static int print_row(const struct weft_value values[], size_t count, void *stream)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == WEFT_TEXT)
            fputs(values[i].as.text, stream);
        else if (values[i].kind == WEFT_UNSIGNED)
            fprintf(stream, "%" PRIu64, values[i].as.unsigned_number);
        else if (values[i].kind == WEFT_SIGNED)
            fprintf(stream, "%" PRId64, values[i].as.signed_number);
        else if (values[i].kind == WEFT_REAL)
            fprintf(stream, "%f", values[i].as.real);
        fputc(i + 1 < count ? '\t' : '\n', stream);
    }
    return ferror(stream);
}

int main(int argc, char **argv)
{
    struct weft_error error = {"usage: table TABLE FILE..."};
    struct weft_input *input =
        argc > 2 ? weft_open((const char *const *)argv + 2, NULL, &error) : NULL;
    for (size_t i = 0; input && weft_column_name(argv[1], i); i++)
        printf("%s%c", weft_column_name(argv[1], i),
               weft_column_name(argv[1], i + 1) ? '\t' : '\n');
    int status = input && weft_read(input, argv[1], print_row, stdout, &error) == 0 ? 0 : 2;
    if (status)
        fprintf(stderr, "%s\n", error.text);
    for (enum weft_flaw kind = WEFT_DAMAGE; kind <= WEFT_LEFT_OUT; kind++)
        for (size_t i = 0; weft_flaw(input, kind, i); i++)
            fprintf(stderr, "%s\n", weft_flaw(input, kind, i));
    weft_close(input);
    return status;
}
