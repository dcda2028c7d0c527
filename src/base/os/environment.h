/* The environment, searched directly: some programs, bash among them, define their own getenv. */
#pragma once

#include <string.h>
#include <unistd.h>

static inline char **environment_entry(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (**entry == *name && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

/* Empty if it is not set. */
static inline const char *environment_value(const char *name)
{
    char **entry = environment_entry(name);
    return entry ? *entry + strlen(name) + 1 : "";
}
