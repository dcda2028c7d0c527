#include "device/launch.h"

#include "base/app/files/install.h"
#include "device/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

/* An installation from a wheel lacks them. */
static bool make_links(struct error *error)
{
    char path[PATH_MAX], name[128], target[128];
    if (!install_find("lib/weft/device-root/links", path, error))
        return false;
    FILE *list = fopen(path, "re");
    int root = open(dirname(path), O_PATH | O_CLOEXEC);
    bool has_all = list;
    while (has_all && fscanf(list, "%127s %127s", name, target) == 2)
        has_all = symlinkat(target, root, name) == 0 || errno == EEXIST;
    if (!has_all)
        error_set_errno(error, "cannot complete the software device in %s", path);
    if (list)
        fclose(list);
    close(root);
    return has_all;
}

bool device_enable(struct error *error)
{
    /* The device reads them too, but its refusal would reach the user through XRT's exceptions. */
    struct settings settings;
    return settings_read(&settings, error) && make_links(error) &&
           install_preload("libweft-device.so", error);
}
