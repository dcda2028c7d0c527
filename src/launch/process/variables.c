#include "launch/process/variables.h"

#include "base/os/environment.h"
#include "base/os/rawio.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool stderr_identify(uint64_t identity[STDERR_FIELDS])
{
    struct stat status;
    bool is_open = raw_stat(STDERR_FILENO, "", &status);
    identity[0] = status.st_dev;
    identity[1] = status.st_ino;
    return is_open;
}

const char *variable_read(const char *name, uint64_t numbers[], size_t count)
{
    return variable_parse(environment_value(name), numbers, count);
}

const char *variable_parse(const char *value, uint64_t numbers[], size_t count)
{
    char *text = (char *)value;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = strtoull(text, &text, 16);
        if (*text++ != ':') {
            memset(numbers, 0, count * sizeof *numbers);
            return NULL;
        }
    }
    return text;
}

char *variable_write(char *text, const uint64_t numbers[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        text += sprintf(text, "%" PRIx64 ":", numbers[i]);
    return text;
}
