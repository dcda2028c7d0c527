/* Settings in INI form, as people save them. The heap is not used. */
#pragma once

#include "base/error.h"

/* None of the texts has blanks around it, and the value has lost its quotes. */
typedef bool ini_taker(void *context, const char *section, const char *key, const char *value,
                       struct error *error);

/* Errors name the line. */
bool ini_read_text(const char *text, ini_taker *take, void *context, struct error *error);
