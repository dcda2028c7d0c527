#include "base/app/messages.h"

#include "base/app/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_text(const struct messages *messages, const char *text)
{
    for (size_t i = 0; i < messages->kept; i++)
        if (strcmp(messages->texts[i], text) == 0)
            return true;
    return false;
}

void messages_add(struct messages *messages, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    bool is_new = messages->keeps_all || !has_text(messages, text);
    messages->count += is_new;
    if (is_new && (messages->keeps_all || messages->kept < MESSAGES_KEPT))
        *APPEND(messages->texts, messages->kept) = text;
    else
        free(text);
}

void messages_add_all(struct messages *messages, const struct messages *more)
{
    for (size_t i = 0; i < more->kept; i++)
        messages_add(messages, "%s", more->texts[i]);
    messages->count += more->count - more->kept;
}

size_t messages_shown(const struct messages *messages)
{
    return messages->kept + (messages->count > messages->kept);
}

const char *messages_at(const struct messages *messages, size_t position)
{
    return position < messages->kept ? messages->texts[position] : "and more than are listed here";
}

void messages_free(struct messages *messages)
{
    for (size_t i = 0; i < messages->kept; i++)
        free(messages->texts[i]);
    free(messages->texts);
    *messages = (struct messages){0};
}
