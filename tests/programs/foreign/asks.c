/* usage: asks NAME [LIBRARY]
 * Asks in every way whether a function is there: at the start, and as a library comes and goes. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern int MPI_Init(void) __attribute__((weak));
extern int dfs_mount(void) __attribute__((weak));
extern int xrtDeviceOpen(void) __attribute__((weak));

static void describe(const char *question, void *function)
{
    Dl_info place = {0};
    const char *error = dlerror();
    if (function && dladdr(function, &place))
        printf("%s: in %s, %s\n", question, place.dli_fname,
               place.dli_sname && place.dli_saddr == function ? place.dli_sname : "nameless");
    else
        printf("%s: absent, %s\n", question, error ? "an error" : "no error");
}

int main(int argc, char **argv)
{
    describe("weak MPI", (void *)MPI_Init);
    describe("weak DAOS", (void *)dfs_mount);
    describe("weak XRT", (void *)xrtDeviceOpen);
    describe("default", dlsym(RTLD_DEFAULT, argv[1]));
    describe("next", dlsym(RTLD_NEXT, argv[1]));
    for (int scope = 0; argc > 2 && scope < 2; scope++) {
        void *library = dlopen(argv[2], RTLD_NOW | (scope ? RTLD_GLOBAL : RTLD_LOCAL));
        if (!library)
            return 1;
        describe("in its handle", dlsym(library, argv[1]));
        describe("loaded", dlsym(RTLD_DEFAULT, argv[1]));
        dlclose(library);
        describe("unloaded", dlsym(RTLD_DEFAULT, argv[1]));
    }
    return 0;
}
