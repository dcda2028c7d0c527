/* Masks the secrets on a command line; docs/scripting.md says what counts as one. It allocates
 * nothing, takes no lock and ignores the locale, so it may run anywhere in the user's process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SECRET_MASK "***"

/* What the arguments so far say about the next one. Zeroed at the start of a command. */
struct masker {
    const struct known_program *program;
    enum secrecy {
        NOT_SECRET,
        SECRET_UNLESS_SMALL_NUMBER, /* as in `-pass 2` */
        SECRET_IF_PAIR,             /* user:password */
        SECRET,
    } next_value;
    bool expects_key;    /* whose value is the word after it */
    bool expects_script; /* several words in one, as after `sh -c` */
};

/* Copies the command's next argument to `out`, with SECRET_MASK for each secret in it. What does
 * not fit in `size` bytes with a NUL is cut off. Masking twice changes nothing more. */
void mask_argument(struct masker *masker, const char *argument, char *out, size_t size);

/* A `size` with which nothing is cut. */
static inline size_t masked_size(size_t length)
{
    return 2 * length + sizeof SECRET_MASK;
}
