#pragma once

/* "ENOENT"; NULL if it has no name. */
const char *errno_name(unsigned number);
