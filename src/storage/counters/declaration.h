/* Makes a module of what a stream says of an API, if that holds together. */
#pragma once

#include "base/cursor.h"
#include "storage/counters/module.h"

/* NULL if the description is malformed, or names a module that this version lacks. A counter that
 * cannot be computed here gets RULE_UNKNOWN. */
const struct module *module_of_description(uint64_t api, struct cursor description);
/* For the APIs whose numbers need no declaration. */
const struct module *module_of_fixed_api(enum io_api api);
