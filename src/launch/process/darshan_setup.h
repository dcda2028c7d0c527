/* What Darshan's variables and configuration file ask for, as its darshan-config.c reads them. They
 * count only where the probe stands in Darshan's place. The heap is not used. */
#pragma once

#include "base/error.h"
#include "base/limits.h"

#include <stddef.h>
#include <stdint.h>

/* A set of modules has a bit for each id. */
#define ALL_DARSHAN_MODULES UINT32_MAX
enum {
    DARSHAN_POSIX = 1 << 1,
    DARSHAN_STDIO = 1 << 9,
    DARSHAN_TRACES = 1 << 10 | 1 << 11,
};

enum darshan_subject {
    OF_NAMES,
    OF_PROGRAMS,
    OF_RANKS,
    OF_MODULES,
};

/* Zeroed, it asks for nothing. Its texts last as long as the process. */
struct darshan_setup {
    bool is_disabled, records_without_mpi;
    const char *log, *folder, *job_variable; /* each may be NULL */
    bool has_dated_folders;
    char *file_text; /* mapped, as the rules are */
    size_t rule_count;
    struct darshan_rule {
        const char *choice; /* a regular expression, or a range of ranks */
        uint32_t modules;
        uint8_t subject;
        bool includes;    /* which outweighs any rule that excludes */
    } * rules;            /* NULL unless it has been read */
    struct error remarks; /* on what has no meaning here, or is wrong */
};

/* Whether any of Darshan's variables is set. */
bool darshan_setup_is_given(void);
void darshan_setup_read(struct darshan_setup *setup);

bool darshan_excludes_program(const struct darshan_setup *setup, const char *program);
bool darshan_excludes_rank(const struct darshan_setup *setup, uint32_t rank);
uint32_t darshan_disabled_modules(const struct darshan_setup *setup);
/* The modules that are not to have this name, if those of `excluded` are not to by default. */
uint32_t darshan_modules_without(const struct darshan_setup *setup, const char *name,
                                 uint32_t excluded);
