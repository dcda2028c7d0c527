/* --format, which every command that prints results has. */
#pragma once

#include "cli/common/command.h"
#include "cli/common/table.h"

#define RESULT_FORMAT_OPTION                                                                       \
    {                                                                                              \
        "format", 0, "text|json", "how to print the results", NULL                                 \
    }
#define TABLE_FORMAT_OPTION                                                                        \
    {                                                                                              \
        "format", 0, "text|json|csv", "how to print the table", NULL                               \
    }

/* Each reads the option above it. */
bool option_result_format(const struct arguments *arguments, size_t option, enum format *format,
                          struct error *error);
bool option_table_format(const struct arguments *arguments, size_t option, enum format *format,
                         struct error *error);
