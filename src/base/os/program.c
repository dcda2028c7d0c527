#include "base/os/program.h"

#include "arch/abi.h"
#include "base/os/rawio.h"
#include "base/range.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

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
    struct statfs system = {0};
    bool asks =
        (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
        ((status->st_mode & setgid) == setgid && status->st_gid != getgid()) ||
        (getuid() != 0 && KERNEL(getxattr, (uintptr_t)path, (uintptr_t) "security.capability") > 0);
    return asks && !(KERNEL(statfs, (uintptr_t)path, (uintptr_t)&system) == 0 &&
                     system.f_flags & ST_NOSUID);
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

/* Go's linker puts its note among the first. */
static bool is_written_in_go(const union file_start *start, size_t size)
{
    static const char note[] = "\4\0\0\0Go\0"; /* a type, and the owner's name */
    return memmem(start->text, size, note, sizeof note);
}

struct verdict {
    enum program_kind kind;
    const char *obstacle;
};

/* For a script, leaves the interpreter in `path`; otherwise that is left empty. */
static struct verdict inspect_file(char path[PATH_MAX])
{
    struct stat status;
    union file_start start = {0};
    if (!is_executable(path, &status))
        return (struct verdict){PROGRAM_IS_MISSING, NULL};
    bool is_privileged = gains_rights(path, &status);
    bool is_loader = strncmp(basename(path), "ld-", 3) == 0 || strcmp(basename(path), "ld.so") == 0;
    bool is_musl_loader = strstr(path, "ld-musl-");
    int fd = raw_open(path, O_RDONLY);
    ssize_t size = fd < 0 ? 0 : raw_read_at(fd, &start, sizeof start - 1, 0);
    if (fd >= 0)
        raw_close(fd);

    const char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
    bool is_script = memcmp(start.text, "#!", 2) == 0;
    append(path, path, interpreter, is_script ? strcspn(interpreter, " \t\n") : 0);
    if (is_privileged && !is_script)
        return (struct verdict){PROGRAM_IS_PRIVILEGED, "setuid, setgid or has capabilities"};
    if (memcmp(start.text, ELFMAG, SELFMAG) != 0)
        return (struct verdict){PROGRAM_IS_OBSERVABLE, NULL};
    if (start.elf.e_ident[EI_CLASS] != ELFCLASS64)
        return (struct verdict){PROGRAM_IS_FOREIGN, "not a 64-bit program"};
    if (AUDIT_ARCHITECTURE && start.elf.e_machine != (uint16_t)AUDIT_ARCHITECTURE)
        return (struct verdict){PROGRAM_IS_FOREIGN, "a program for another processor"};
    const char *loader = loader_of(&start, (size_t)size);
    const char *obstacle = is_musl_loader || (loader && strstr(loader, "ld-musl-"))
                               ? "linked with musl and not with glibc"
                           : is_written_in_go(&start, (size_t)size) ? "written in Go"
                           : !is_loader && loader && !*loader       ? "statically linked"
                                                                    : NULL;
    return (struct verdict){obstacle                        ? PROGRAM_NEEDS_TRACING
                            : is_loader && !*(loader ?: "") ? PROGRAM_IS_LOADER
                                                            : PROGRAM_IS_OBSERVABLE,
                            obstacle};
}

enum program_kind program_inspect(const char *name, bool is_searched, struct error *gap)
{
    char path[PATH_MAX];
    append(path, path, name, strlen(name));
    if (!*name || (is_searched && !strchr(name, '/') && !program_find(name, path)))
        return PROGRAM_IS_MISSING;
    struct verdict verdict = inspect_file(path);
    int depth = 0;
    for (; verdict.kind == PROGRAM_IS_OBSERVABLE && *path && depth < MAX_INTERPRETERS; depth++)
        verdict = inspect_file(path);
    if (verdict.obstacle)
        error_set(gap, "%s%.300s is %s, so what it did could not be observed%s",
                  depth ? "the interpreter of " : "", name, verdict.obstacle,
                  verdict.kind == PROGRAM_NEEDS_TRACING ? "; `weft record --syscalls` records it"
                                                        : "");
    return verdict.kind;
}
