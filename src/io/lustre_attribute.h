/* The extended attribute lustre.lov, as lustre_user.h lays it out: a plain layout, or a composite
 * one whose components are plain. */
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"

/* Whether some component has no targets yet. Allocates nothing. */
bool lustre_attribute_may_grow(struct cursor attribute);
/* Replaces `record` with the words of io/lustre.h. False if the attribute is of another form. */
bool lustre_attribute_read(struct cursor attribute, struct bytes *record);
