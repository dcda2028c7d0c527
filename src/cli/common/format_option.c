#include "cli/common/format_option.h"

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
