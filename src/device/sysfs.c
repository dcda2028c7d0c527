#include "device/sysfs.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define DEVICE_FILE "/dev/accel/accel0"
#define TREE_NAME "/device-root"

static const char *const redirected[] = {
    DEVICE_FILE,
    "/sys/bus/pci/drivers/amdxdna",
    ("/sys/bus/pci/devices/" PCI_ADDRESS),
    "/sys/devices/weft",
    "/sys/module/amdxdna",
    /* Not in the tree: XRT would number Alveo cards before this device. */
    "/sys/bus/pci/drivers/xocl",
    NULL,
};

static char library_folder[PATH_MAX];

/* The loader made the origin absolute when it loaded us, before the program could change folder. */
static void find_library_folder(void)
{
    Dl_info symbol;
    void *library;
    if (dladdr1(library_folder, &symbol, &library, RTLD_DL_LINKMAP))
        dlinfo(library, RTLD_DI_ORIGIN, library_folder);
}

static bool is_redirected(const char *path)
{
    for (const char *const *prefix = redirected; *prefix; prefix++) {
        size_t size = strlen(*prefix);
        if (strncmp(path, *prefix, size) == 0 && (path[size] == '/' || !path[size]))
            return true;
    }
    return false;
}

const char *sysfs_redirect(const char *path, char scratch[PATH_MAX])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!path || path[0] != '/' || !is_redirected(path))
        return path;
    pthread_once(&once, find_library_folder);
    int size = snprintf(scratch, PATH_MAX, "%s" TREE_NAME "%s", library_folder, path);
    return size < PATH_MAX ? scratch : path;
}

void sysfs_hide_tree(char *path)
{
    const char *visible = path;
    for (const char *found; (found = strstr(visible, TREE_NAME "/"));)
        visible = found + strlen(TREE_NAME);
    memmove(path, visible, strlen(visible) + 1);
}

bool sysfs_is_device_file(const char *path)
{
    return path && strcmp(path, DEVICE_FILE) == 0;
}
