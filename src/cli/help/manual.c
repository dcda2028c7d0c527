#include "cli/help/manual.h"

#include <string.h>

#define PURPOSE "a flight recorder for accelerated programs"
#define EXIT_STATUSES "0 fine; 1 the answer is no; 2 it could not be done."

static int headline_length(const struct command *command)
{
    return (int)strcspn(command->summary, "\n");
}

void print_overview(FILE *stream, const struct command *const list[])
{
    fputs("weft is " PURPOSE ".\n\nusage: weft COMMAND [OPTION...]\n\n", stream);
    for (; *list; list++)
        fprintf(stream, "  %-9s %.*s\n", (*list)->name, headline_length(*list), (*list)->summary);
    fputs("\n`weft COMMAND --help` describes a command.\nExit status: " EXIT_STATUSES "\n", stream);
}

/* One line of running text. */
static void print_roff(const char *text, size_t length)
{
    fputs("\\&", stdout);
    for (const char *at = text; at < text + length; at++) {
        static const char specials[] = "\\-'`~^";
        static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
        const char *special = strchr(specials, *at);
        if (special)
            fputs(escapes[special - specials], stdout);
        else
            putchar(*at);
    }
}

static void print_roff_text(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_roff(text, strlen(text));
    fputs(after, stdout);
}

void print_overview_page(const struct command *const list[])
{
    puts(".TH WEFT 1 \"\" \"weft " WEFT_VERSION "\"\n.SH NAME\nweft \\- " PURPOSE "\n"
         ".SH SYNOPSIS\n.B weft\nCOMMAND [OPTION...]\n.SH COMMANDS");
    for (; *list; list++) {
        printf(".TP\n.BR weft\\-%s (1)\n", (*list)->name);
        print_roff((*list)->summary, (size_t)headline_length(*list));
        putchar('\n');
    }
    puts(".SH EXIT STATUS\n" EXIT_STATUSES
         "\n.SH SEE ALSO\nThe guides, in\n.I share/doc/weft\nunder weft's prefix.");
}

/* An indented line is a row of a list. */
static void print_description(const char *text)
{
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        fputs(length == 0 ? ".PP" : *text == ' ' ? ".nf\n" : "", stdout);
        if (length > 0)
            print_roff(text, length);
        puts(*text == ' ' ? "\n.fi" : "");
    }
}

void print_page(const struct command *command)
{
    printf(".TH WEFT\\-%s 1 \"\" \"weft " WEFT_VERSION "\"\n.SH NAME\nweft\\-%s \\- ",
           command->name, command->name);
    print_roff(command->summary, (size_t)headline_length(command));
    printf("\n.SH SYNOPSIS\n.na\n.B weft %s\n", command->name);
    print_roff_text("", command->usage, "\n.SH DESCRIPTION\n");
    print_description(command->summary);
    for (size_t i = 0; i < count_options(command); i++) {
        const struct option_row *option = &command->options[i];
        fputs(i == 0 ? ".SH OPTIONS\n.TP\n" : ".TP\n", stdout);
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        print_roff_text("\\fB\\-\\-", option->name, "\\fR ");
        print_roff_text("\\fI", option->value ?: "", "\\fR\n");
        print_roff_text("", option->help, "\n");
        if (option->variable)
            printf("(or set\n.BR %s )\n", option->variable);
    }
    print_roff_text(".SH EXAMPLE\n", command->example, "\n.SH SEE ALSO\n.BR weft (1)\n");
}
