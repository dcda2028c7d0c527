/* Takes the name of a valid signal apart, and spells the names of the signals that go with it. */
#pragma once

#include "formats/waveform/hierarchy.h"

/* A valid signal's name is LEAD STEM KEYWORD TAIL INDEX. */
struct parts {
    const struct variable *valid;
    int lead, stem, tail_start, index_start; /* lengths, then places */
    const char *const *leads, *const *tails;
    enum side marked_side;
};

struct speller {
    struct hierarchy *hierarchy;
    struct bytes name; /* the latest that was spelt */
};

bool ends_with(const char *text, int length, const char *end);
/* False unless the name has that keyword. */
bool split_name(const struct variable *valid, const char *keyword, struct parts *parts);
/* The length of "a" in "a_valid", "a_tvalid" and "a_ap_vld". */
int bare_stem(const struct parts *parts);
/* The name with another keyword and with the marks of that side; without `has_tail`, up to the
 * keyword. */
const char *name_like(struct speller *work, const struct parts *parts, const char *keyword,
                      enum side side, bool has_tail);
/* The variable of that name, or NULL. */
const struct variable *sibling(struct speller *work, const struct parts *parts, const char *keyword,
                               enum side side);
/* With the valid's own marks, or else the opposite ones. NULL also for no keyword. */
const struct variable *any_sibling(struct speller *work, const struct parts *parts,
                                   const char *keyword);
/* A field of the token: "addr" after the stem, or as Chisel and SpinalHDL have it. */
struct field bundled_field(struct speller *work, const struct parts *parts, const char *keyword,
                           uint32_t lane);
/* Its share of a variable that `lanes` channels have between them. NO_SIGNAL if it has none. */
struct field lane_of(const struct hierarchy *hierarchy, const struct variable *variable,
                     uint32_t lane, uint32_t lanes);
