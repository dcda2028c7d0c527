/* A site's defaults for the WEFT_* variables, from its configuration file. The heap is not used. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define SITE_SETTINGS_FILE "/etc/weft.conf"

/* Reads the file that WEFT_CONFIG names, or else SITE_SETTINGS_FILE if there is one. */
bool site_load(struct error *error);

/* The text ends with a NUL, in a mapping of `limit` + 1 bytes. */
char *site_map_text(const char *path, size_t limit, struct error *error);

/* The variable's value, or else the site's; or empty. */
const char *site_value(const char *variable);
bool site_flag(const char *variable, bool *flag, struct error *error);

/* Whether WEFT_SKIP names this program. */
bool site_skips(const char *program);
/* The group that may read recordings, or -1. */
bool site_group(int64_t *group, struct error *error);
