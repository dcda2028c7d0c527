#include "base/os/program.h"

#include "base/os/rawio.h"
#include "base/range.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/statvfs.h>

enum {
    MAX_INTERPRETERS = 4, /* the kernel's limit */
};

union file_start {
    Elf64_Ehdr elf;
    char text[4096];
};

/* Cheaper than snprintf in a child that has just been forked, and has to fault in what it calls. */
static char *append(char path[PATH_MAX], char *end, const char *text, size_t length)
{
    end = mempcpy(end, text, min_u64(length, (size_t)(path + PATH_MAX - 1 - end)));
    *end = 0;
    return end;
}

static bool is_executable(const char *path, struct stat *status)
{
    *status = (struct stat){0};
    return KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)status) == 0 &&
           S_ISREG(status->st_mode) && KERNEL(faccessat, AT_FDCWD, (uintptr_t)path, X_OK) == 0;
}

static const char *search_folders(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "PATH=", 5) == 0)
            return *entry + 5;
    return "/bin:/usr/bin";
}

bool program_find(const char *name, char path[PATH_MAX])
{
    for (const char *folder = search_folders();; folder++) {
        size_t length = strcspn(folder, ":");
        append(path, append(path, append(path, path, folder, length), "/", length > 0), name,
               strlen(name));
        if (is_executable(path, &(struct stat){0}))
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

static bool gains_rights(const char *path, const struct stat *status)
{
    mode_t setgid = S_ISGID | S_IXGRP;
    struct statvfs system;
    bool asks =
        (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
        ((status->st_mode & setgid) == setgid && status->st_gid != getgid()) ||
        (getuid() != 0 && KERNEL(getxattr, (uintptr_t)path, (uintptr_t) "security.capability") > 0);
    return asks && !(statvfs(path, &system) == 0 && system.f_flag & ST_NOSUID);
}

/* Gives "" if the program names no loader, and NULL if that cannot be told from here. */
static const char *loader_of(const union file_start *start, size_t size)
{
    for (uint64_t i = 0; i < start->elf.e_phnum; i++) {
        Elf64_Phdr segment;
        if (start->elf.e_phoff > size || (i + 1) * sizeof segment > size - start->elf.e_phoff)
            return NULL;
        memcpy(&segment, start->text + start->elf.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_INTERP)
            return segment.p_offset < size ? start->text + segment.p_offset : NULL;
    }
    return "";
}

/* For a script, leaves the interpreter in `path`; otherwise that is left empty. */
static const char *obstacle_in(char path[PATH_MAX])
{
    struct stat status;
    union file_start start = {0};
    bool can_start = is_executable(path, &status);
    bool is_privileged = can_start && gains_rights(path, &status);
    bool is_loader = strncmp(basename(path), "ld-", 3) == 0 || strcmp(basename(path), "ld.so") == 0;
    bool is_musl_loader = strstr(path, "ld-musl-");
    int fd = can_start ? raw_open(path, O_RDONLY) : -1;
    ssize_t size = fd < 0 ? 0 : raw_read_at(fd, &start, sizeof start - 1, 0);
    if (fd >= 0)
        raw_close(fd);

    const char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
    bool is_script = memcmp(start.text, "#!", 2) == 0;
    append(path, path, interpreter, is_script ? strcspn(interpreter, " \t\n") : 0);
    if (is_privileged && !is_script)
        return "setuid, setgid or has capabilities";
    if (memcmp(start.text, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (start.elf.e_ident[EI_CLASS] != ELFCLASS64)
        return "not a 64-bit program";
    const char *loader = loader_of(&start, (size_t)size);
    if (is_musl_loader || (loader && strstr(loader, "ld-musl-")))
        return "linked with musl and not with glibc";
    return is_loader || !loader || *loader ? NULL : "statically linked";
}

bool program_is_observable(const char *name, bool is_searched, struct error *why_not)
{
    char path[PATH_MAX];
    append(path, path, name, strlen(name));
    if (is_searched && !strchr(name, '/') && !program_find(name, path))
        return true;
    for (int depth = 0; *path && depth <= MAX_INTERPRETERS; depth++) {
        const char *obstacle = obstacle_in(path);
        if (obstacle)
            return fail(why_not, "%s%.300s is %s, so what it did could not be observed",
                        depth ? "the interpreter of " : "", name, obstacle);
    }
    return true;
}
