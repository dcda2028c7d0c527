#include "accel/analysis/roles.h"

#include "base/app/alloc.h"

#include <stdlib.h>

struct role {
    size_t kernel;
    unsigned evidence;
    uint64_t changes, synced_changes;
};

static uint64_t key_of(const struct accel_kernel *kernel, uint32_t argument)
{
    return kernel->index * (INDIRECT_ARGUMENT + 1) + argument;
}

static const struct role *find(const struct roles *roles, const struct accel_kernel *kernel,
                               uint32_t argument)
{
    static const struct role unknown;
    return idmap_get(&roles->arguments, key_of(kernel, argument)) ?: &unknown;
}

static struct role *add(struct roles *roles, const struct accel_kernel *kernel, uint32_t argument)
{
    struct role *role = idmap_get(&roles->arguments, key_of(kernel, argument));
    if (!role) {
        role = xcalloc(1, sizeof *role);
        role->kernel = kernel->index;
        require_memory(idmap_put(&roles->arguments, key_of(kernel, argument), role));
    }
    return role;
}

void roles_learn(struct roles *roles, const struct accel_kernel *kernel, uint32_t argument,
                 enum evidence evidence)
{
    add(roles, kernel, argument)->evidence |= evidence;
}

void roles_count_change(struct roles *roles, const struct accel_kernel *kernel, uint32_t argument,
                        uint64_t memory)
{
    struct role *role = add(roles, kernel, argument);
    role->changes += idmap_get(&roles->unsettled, memory) != role;
    require_memory(idmap_put(&roles->unsettled, memory, role));
}

void roles_settle_change(struct roles *roles, uint64_t memory, bool is_synced)
{
    struct role *role = idmap_remove(&roles->unsettled, memory);
    if (role)
        role->synced_changes += is_synced;
}

static enum role_rank rank_of(const struct role *role)
{
    if ((role->evidence & SEEN_WRITTEN) && role->changes > role->synced_changes)
        return USE_OUTPUT;
    if ((role->evidence & (SEEN_UNCHANGED | SEEN_CHANGED)) == SEEN_UNCHANGED)
        return USE_ONLY_READ;
    return role->evidence & SEEMS_WRITTEN ? USE_LIKELY_OUTPUT : USE_UNKNOWN;
}

void roles_conclude(struct roles *roles)
{
    size_t position = 0;
    for (const struct role *role; (role = idmap_next(&roles->arguments, &position));)
        if (rank_of(role) >= USE_LIKELY_OUTPUT)
            require_memory(idmap_put(&roles->writers, role->kernel, roles));
    idmap_free(&roles->unsettled);
}

void roles_free(struct roles *roles)
{
    size_t position = 0;
    for (struct role *role; (role = idmap_next(&roles->arguments, &position));)
        free(role);
    idmap_free(&roles->arguments);
    idmap_free(&roles->unsettled);
    idmap_free(&roles->writers);
}

enum role_rank role_of(const struct roles *roles, const struct accel_kernel *kernel,
                       uint32_t argument)
{
    return rank_of(find(roles, kernel, argument));
}

bool role_has_changed(const struct roles *roles, const struct accel_kernel *kernel,
                      uint32_t argument)
{
    return find(roles, kernel, argument)->evidence & SEEN_CHANGED;
}

bool role_gives_results(const struct roles *roles, const struct accel_kernel *kernel,
                        uint32_t argument)
{
    const struct role *role = find(roles, kernel, argument);
    return rank_of(role) >= USE_LIKELY_OUTPUT || role->changes > role->synced_changes ||
           !idmap_get(&roles->writers, kernel->index);
}
