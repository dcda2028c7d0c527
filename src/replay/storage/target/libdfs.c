#include "replay/storage/target/libdfs.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct libdfs libdfs;

// clang-format off
#define DFS(name) {"dfs_" #name, &libdfs.name}
static const struct {
    const char *name;
    void *field;
} functions[] = {
    DFS(init), DFS(fini), DFS(connect), DFS(disconnect), DFS(pool_get), DFS(pool_put), DFS(lookup),
    DFS(lookup_rel), DFS(open), DFS(release), DFS(read), DFS(write), DFS(punch), DFS(sync), DFS(stat),
    DFS(ostat), DFS(readdir), DFS(mkdir), DFS(remove), DFS(move), {"daos_pool_query", &libdfs.pool_query},
};
// clang-format on

/* Without a log file, DAOS prints its errors on the standard output, among the results. */
static void send_log_to_stderr(void)
{
    const char *file = getenv("D_LOG_FILE");
    if (file && *file)
        return;
    setenv("D_LOG_FILE", "/dev/null", true); /* DAOS takes this to mean none */
    setenv("DD_STDERR", "ERR", false);
}

/* They are looked up as a program's are, so that whatever is preloaded sees the calls. */
bool libdfs_load(struct error *error)
{
    send_log_to_stderr();
    if (!dlopen("libdfs.so", RTLD_NOW | RTLD_GLOBAL))
        return fail(error, "cannot load DAOS's client; is it in LD_LIBRARY_PATH? %s", dlerror());
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = dlsym(RTLD_DEFAULT, functions[i].name);
        if (!function)
            return fail(error, "libdfs.so has no %s; a replay needs DAOS 2.4 or later",
                        functions[i].name);
        memcpy(functions[i].field, (const void *)&function, sizeof function);
    }
    return true;
}
