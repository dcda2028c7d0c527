#include "formats/fabric_file.h"

#include "formats/ini_file.h"

static bool take_setting(void *mesh, const char *section, const char *key, const char *value,
                         struct error *error)
{
    return mesh_set(mesh, section, key, value, error);
}

bool fabric_file_read(const char *path, struct mesh *mesh, struct error *error)
{
    return ini_read_file(path, take_setting, mesh, error);
}
