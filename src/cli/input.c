#include "cli/input.h"

#include "accel/findings.h"
#include "base/alloc.h"
#include "cli/json.h"
#include "io/capture.h"
#include "store/gaps.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool read_format(const struct arguments *arguments, size_t option, const char *csv,
                        enum format *format, struct error *error)
{
    size_t choice = FORMAT_TEXT;
    bool ok = option_choice(arguments, option, (const char *const[]){"text", "json", csv, NULL},
                            &choice, error);
    *format = choice;
    return ok;
}

bool option_result_format(const struct arguments *arguments, size_t option, enum format *format,
                          struct error *error)
{
    return read_format(arguments, option, NULL, format, error);
}

bool option_table_format(const struct arguments *arguments, size_t option, enum format *format,
                         struct error *error)
{
    return read_format(arguments, option, "csv", format, error);
}

bool input_open(struct input *input, char *const paths[], enum survey_depth depth,
                struct error *error)
{
    *input = (struct input){0};
    if (!recording_open(&input->recording, paths, SCAN_PAYLOADS, error)) {
        recording_close(&input->recording);
        return false;
    }
    accel_survey(&input->accel, &input->recording, depth);
    recording_state_gaps(&input->recording, &input->gaps);
    accel_state_gaps(&input->accel, &input->gaps);
    return true;
}

void input_read_storage(struct input *input)
{
    input->has_storage = true;
    capture_read(&input->io, &input->recording);
    io_survey(&input->storage, &input->io);
    for (size_t i = 0; i < messages_shown(&input->io.gaps); i++)
        messages_add(&input->gaps, "%s", messages_at(&input->io.gaps, i));
}

int input_close(struct input *input, int status)
{
    if (input->has_storage) {
        io_survey_free(&input->storage);
        capture_free(&input->io);
    }
    bool is_damaged = input->recording.damage.count > 0;
    messages_free(&input->gaps);
    accel_survey_free(&input->accel);
    recording_close(&input->recording);
    return status == EXIT_FINE && is_damaged ? EXIT_ANSWER_IS_NO : status;
}

bool input_require_frames(const struct input *input, struct error *error)
{
    const char *cause = input->recording.damage.count ? "none are in its undamaged parts"
                        : input->gaps.count           ? "none were seen"
                        : input->accel.process_count  ? "the program used XRT, but started no run"
                                                      : "the program did not use XRT";
    return input->accel.frames > 0 ||
           fail(error, "%s has no frames: %s", input->recording.paths[0], cause);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool input_allows_output(const struct input *input, const char *path, struct error *error)
{
    for (size_t i = 0; i < input->recording.path_count; i++)
        if (is_same_file(path, input->recording.paths[i]))
            return fail(error, "cannot write %s: it is the recording being read", path);
    return true;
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

static void print_messages(const char *heading, const struct messages *messages)
{
    for (size_t i = 0; i < messages_shown(messages); i++)
        print_line(heading, "%s", messages_at(messages, i));
}

void input_print_flaws(const struct input *input, enum format format)
{
    if (format == FORMAT_JSON) {
        json_messages("damage", &input->recording.damage);
        json_messages("gaps", &input->gaps);
        json_messages("left_out", &input->io.left_out);
    } else {
        print_messages("Damage", &input->recording.damage);
        print_messages("Gap", &input->gaps);
        print_messages("Left out", &input->io.left_out);
    }
}

void input_warn_of_flaws(const struct input *input)
{
    complain_of_each("damage: ", &input->recording.damage);
    complain_of_each("gap: ", &input->gaps);
    complain_of_each("left out: ", &input->io.left_out);
}
