/* What a recording has to tell its user, from any layer. Zeroed is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct finding {
    const char *id;
    uint64_t count;
    char *text, *advice;
};

struct findings {
    struct finding *items;
    size_t count;
};

/* Takes over the texts. */
void findings_add(struct findings *findings, struct finding finding);
void findings_free(struct findings *findings);
