/* The modules that the loader has mapped: the program and its libraries. Asking the loader takes
 * its lock, which a signal handler or a forked child may wait for in vain. So the probe keeps a
 * list of its own, which needs none. */
#pragma once

#include "probe/loader/object.h"
#include "probe/maps/trie.h"

#include <stdbool.h>

struct loaded_module {
    struct trie_node node;
    struct loaded_module *older;
    struct dl_phdr_info info; /* its name is a copy, and empty for the program */
    struct range memory;
    uint64_t identity, headers_checksum;
    _Atomic uint64_t seen_at; /* the loader's count of loads */
};

/* After the loader has added any. */
void modules_update(void);

/* As of that. */
bool module_is_loaded(const struct loaded_module *module);
/* NULL unless the address lies in a module that is still there. It makes system calls. */
const struct loaded_module *module_at(uintptr_t address);

/* Whether the word there can be read, by asking the kernel. */
bool is_readable(uintptr_t address);
