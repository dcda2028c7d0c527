/* The extended attribute lustre.lov, as lustre_user.h lays it out: a plain layout, or a composite
 * one whose components are plain. */
#pragma once

#include "base/containers/bytes.h"
#include "base/cursor.h"

/* The words of a layout: two counts, the components, and then the storage targets of each. */
enum lustre_word {
    LUSTRE_COMPONENT_COUNT,
    LUSTRE_TARGET_COUNT,
    LUSTRE_COMPONENTS,
};

enum component_word {
    COMPONENT_STRIPE_SIZE,
    COMPONENT_STRIPE_COUNT,
    COMPONENT_PATTERN,
    COMPONENT_FLAGS,
    COMPONENT_START,
    COMPONENT_END, /* -1 for the end of the file */
    COMPONENT_MIRROR,
    COMPONENT_POOL, /* 16 bytes of text */
    COMPONENT_WORDS = COMPONENT_POOL + 2,
};

/* Whether some component has no targets yet. Allocates nothing. */
bool lustre_attribute_may_grow(struct cursor attribute);
/* Replaces `record` with those words. False if the attribute is of another form. */
bool lustre_attribute_read(struct cursor attribute, struct bytes *record);
