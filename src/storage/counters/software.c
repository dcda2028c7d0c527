#include "storage/counters/software.h"

#include "base/macros.h"

#include <string.h>

static bool is_among(const char *word, size_t length, const char *const words[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*word == *words[i] && strncmp(word, words[i], length) == 0 && !words[i][length])
            return true;
    return false;
}

static bool has_software_ending(const char *name)
{
    static const char *const endings[] = {"so",    "py",   "pyc",   "pyi", "pm",  "jar",
                                          "class", "jmod", "ji",    "rdb", "rdx", "elc",
                                          "node",  "rlib", "rmeta", "jsa"};
    const char *dot = strrchr(name, '.'), *versioned = dot ? strstr(name, ".so.") : NULL;
    return dot && (is_among(dot + 1, strlen(dot + 1), endings, COUNT_OF(endings)) ||
                   (versioned && !versioned[4 + strspn(versioned + 4, "0123456789.")]));
}

/* As in lib/python3.12. */
static bool is_library_of_language(const char *name, size_t length)
{
    static const char *const languages[] = {"python", "perl", "ruby", "jvm", "R", "julia"};
    while (length > 0 && strchr("0123456789.", name[length - 1]))
        length--;
    return length > 0 && is_among(name, length, languages, COUNT_OF(languages));
}

/* The shared memory of Java and MPI. */
static bool is_runtimes_own(const char *name)
{
    static const char *const starts[] = {"hsperfdata_", "ompi.",       "mpich_shar_tmp",
                                         "mpich_shm_",  "sm_segment.", "vader_segment.",
                                         "ucx_shm_",    "psm2_shm."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (*name == *starts[i] && strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool is_software(const char *path)
{
    static const char *const folders[] = {"site-packages", "dist-packages", "__pycache__",
                                          "node_modules"};
    static const char *const between_processes[] = {
        "/dev/shm/sem.", "/dev/shm/torch_", "/dev/shm/pym-", "/dev/shm/__KMP_REGISTERED_LIB_"};
    bool is_in_lib = false;
    for (size_t i = 0; i < COUNT_OF(between_processes); i++)
        if (path[0] == '/' && path[1] == 'd' &&
            strncmp(path, between_processes[i], strlen(between_processes[i])) == 0)
            return true;
    for (const char *name = path, *end; *path == '/'; name = end) {
        end = strchrnul(++name, '/');
        size_t length = (size_t)(end - name);
        if (is_among(name, length, folders, COUNT_OF(folders)) || is_runtimes_own(name) ||
            (is_in_lib && is_library_of_language(name, length)))
            return true;
        if (!*end)
            return has_software_ending(name);
        is_in_lib = is_among(name, length, (const char *const[]){"lib", "lib64"}, 2);
    }
    return false;
}
