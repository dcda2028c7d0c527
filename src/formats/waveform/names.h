/* Finding a hierarchy's parts by name, and naming them. */
#pragma once

#include "formats/waveform/hierarchy.h"

/* The first of the scope's variables whose folded name is not before `folded`; or NULL. */
const struct variable *variable_from(const struct hierarchy *hierarchy, uint32_t scope,
                                     const char *folded);
/* The one after it in its scope; or NULL. */
const struct variable *variable_after(const struct hierarchy *hierarchy,
                                      const struct variable *variable);
const struct variable *variable_called(const struct hierarchy *hierarchy, uint32_t scope,
                                       const char *folded);

/* "tb.dut.NAME", or without a name "tb.dut". It lasts as long as the hierarchy. */
const char *path_of(struct hierarchy *hierarchy, uint32_t scope, const char *name);
bool is_within(const struct hierarchy *hierarchy, uint32_t scope, uint32_t outer);

/* Names for a message: "a, b, c and 7 more". */
struct name_list {
    struct bytes text;
    size_t count;
};

void name_list_add(struct name_list *list, const char *name);
/* Frees the list. The text lasts as long as the hierarchy. */
const char *name_list_finish(struct name_list *list, struct hierarchy *hierarchy);

/* Whether one of the words of a name, which "_", digits or a capital divide, is among the `words`,
 * which spaces divide. */
bool has_word(const char *name, const char *words);
