#include "cli/common/input.h"

#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "formats/json.h"

#include <stdarg.h>
#include <stdlib.h>

static struct input_options options_in(const struct arguments *arguments)
{
    return (struct input_options){
        {option_called(arguments, "clock"), option_called(arguments, "reset"),
         option_called(arguments, "scope"), option_called(arguments, "depth"),
         option_called(arguments, "channels")},
        option_called(arguments, "dir")};
}

bool option_selection(const struct arguments *arguments, struct selection *selection,
                      struct error *error)
{
    *selection = (struct selection){0};
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct option_row *row = &arguments->command->options[arguments->given[i].option];
        enum criterion criterion = criterion_named(row->name);
        if (criterion == CRITERIA || (criterion == BY_TIME && arguments->command->has_own_time))
            continue;
        if (!selection_add(selection, criterion, arguments->given[i].value, error)) {
            selection_free(selection);
            return false;
        }
    }
    return true;
}

static bool open_and_select(struct input *input, const struct arguments *arguments,
                            char *const paths[], enum scan_depth scan, enum survey_depth depth,
                            struct error *error)
{
    struct input_options options = options_in(arguments);
    struct selection selection;
    if (!option_selection(arguments, &selection, error))
        return false;
    if (!input_read(input, &options, paths, scan, depth, error)) {
        selection_free(&selection);
        return false;
    }
    if (!selection.criteria || input_select(input, selection, error))
        return true;
    input_free(input);
    return false;
}

bool input_open(struct input *input, const struct arguments *arguments, char *const paths[],
                enum survey_depth depth, struct error *error)
{
    return open_and_select(input, arguments, paths, SCAN_PAYLOADS, depth, error);
}

bool input_open_lazily(struct input *input, const struct arguments *arguments, char *const paths[],
                       struct error *error)
{
    return open_and_select(input, arguments, paths, SCAN_HEADERS, SURVEY_QUICK, error);
}

bool input_cut(struct input *input, const struct arguments *arguments, size_t first,
               struct error *error)
{
    struct range frames;
    size_t prelude = PRELUDE_AUTO;
    if (!arguments->values[first])
        return !arguments->values[first + 1] || fail(error, "--prelude goes with --frames");
    return option_window(arguments, first, &frames, error) &&
           option_choice(arguments, first + 1, PRELUDE_NAMES, &prelude, error) &&
           input_narrow(input, frames, prelude, error);
}

int input_close(struct input *input, int status)
{
    bool is_damaged = input->recording.damage.count > 0;
    input_free(input);
    return status == EXIT_FINE && is_damaged ? EXIT_ANSWER_IS_NO : status;
}

void print_line(const char *heading, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    printf("%-*s", (int)strlen(SUMMARY_INDENT), heading);
    print_visible(stdout, text);
    putchar('\n');
    free(text);
}

void print_messages(const char *heading, const struct messages *messages)
{
    for (size_t i = 0; i < messages_shown(messages); i++)
        print_line(heading, "%s", messages_at(messages, i));
}

void input_print_flaws(const struct input *input, enum format format)
{
    if (format == FORMAT_JSON) {
        json_messages("damage", &input->recording.damage);
        json_messages("gaps", &input->gaps);
        json_messages("left_out", &input->left_out);
    } else {
        print_messages("Damage", &input->recording.damage);
        print_messages("Gap", &input->gaps);
        print_messages("Left out", &input->left_out);
    }
}

void input_warn_of_flaws(const struct input *input)
{
    complain_of_each("damage: ", &input->recording.damage);
    complain_of_each("gap: ", &input->gaps);
    complain_of_each("left out: ", &input->left_out);
}
