#include "base/findings.h"

#include "base/alloc.h"

#include <stdlib.h>

void findings_add(struct findings *findings, struct finding finding)
{
    *APPEND(findings->items, findings->count) = finding;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
        free(findings->items[i].advice);
    }
    free(findings->items);
}
