/* A fabric's description, in INI form. */
#pragma once

#include "sim/map/mesh.h"

/* Changes what the file sets. Errors name the file and the line. */
bool fabric_file_read(const char *path, struct mesh *mesh, struct error *error);
/* One that gives the same mesh. */
bool fabric_file_write(const char *path, const struct mesh *mesh, struct error *error);
