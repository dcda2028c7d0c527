#include "probe/mpi/agreement.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "launch/process/spool_folder.h"
#include "store/format/hash.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/utsname.h>

enum {
    PAUSE_NS = 100000,
    /* Later nodes look later, so that in a large job most find the decision and need not count. */
    DELAY_NS_PER_RANK = 2000,
    LONGEST_DELAY_NS = 200 * NS_PER_MS,
    READ_TRIES = 100, /* of a decision that the file system fails to give */
};

/* A node goes from UNDECIDED either to NO, or through all the steps. So one that has given up never
 * adds an entry, by which the others could come to YES. */
enum answer {
    UNDECIDED,
    ADDING_ENTRY,
    ENTRY_ADDED,
    DECIDING,
    NO,
    YES,
};

struct node_signatures {
    _Atomic uint32_t count, departures;
    _Atomic uint32_t answer;
    uint64_t entry; /* its id */
};

static void pause_for(uint64_t nanoseconds)
{
    KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = (long)nanoseconds});
}

/* Versions of weft may differ in what they say to one another. */
static uint64_t key_of(const struct launch *launch)
{
    return launch->key ^ checksum_of(WEFT_VERSION, sizeof WEFT_VERSION);
}

/* If the launcher does not say how many ranks a node has, each signs by itself. */
static uint32_t ranks_on_node(const struct launch *launch)
{
    return launch->local_size ?: 1;
}

static bool is_on_one_node(const struct launch *launch)
{
    return ranks_on_node(launch) == launch->size;
}

static struct file_name node_file(const struct agreement *agreement)
{
    struct utsname system = {0};
    uname(&system);
    struct file_name name = folder_of(folder_of(agreement->destination->place.stage).path);
    size_t length = strlen(name.path);
    snprintf(name.path + length, sizeof name.path - length, "/%016" PRIx64 SIGNATURES_ENDING,
             key_of(agreement->launch) + agreement->launch->daemon +
                 checksum_of(system.nodename, strlen(system.nodename)));
    return name;
}

/* Each signer holds a shared lock through its mapping. So whoever can lock the file alone is the
 * first, and clears what a killed launch may have left. */
static struct node_signatures *map_node(const struct agreement *agreement)
{
    size_t size = sizeof(struct node_signatures);
    if (ranks_on_node(agreement->launch) == 1)
        return raw_map(-1, 0, size);
    int fd = *agreement->destination->place.stage
                 ? raw_open(node_file(agreement).path, O_RDWR | O_CREAT | O_NOFOLLOW)
                 : -1;
    if (fd < 0)
        return NULL;
    if (KERNEL(flock, fd, LOCK_EX | LOCK_NB) == 0)
        KERNEL(ftruncate, fd, 0);
    struct node_signatures *node =
        KERNEL(flock, fd, LOCK_SH) == 0 && raw_reserve(fd, 0, size) ? raw_map(fd, 0, size) : NULL;
    raw_close(fd);
    return node;
}

/* `part` is empty for the folder itself. */
static struct file_name shared_name(const struct agreement *agreement, const char *part)
{
    struct file_name name = folder_of(agreement->destination->path);
    size_t length = strlen(name.path);
    snprintf(name.path + length, sizeof name.path - length, "/.weft-%016" PRIx64 "%s",
             key_of(agreement->launch), part);
    return name;
}

static struct file_name entry_name(const struct agreement *agreement, uint64_t id)
{
    char part[64];
    snprintf(part, sizeof part, "/nodes/%u-%" PRIx64, ranks_on_node(agreement->launch), id);
    return shared_name(agreement, part);
}

/* What fails here leaves the sum short. */
static void create(const struct agreement *agreement, struct file_name name, int flags)
{
    int fd = destination_open(agreement->destination, name.path, flags | O_CREAT);
    if (fd >= 0)
        raw_close(fd);
}

static void remove_entry(const struct agreement *agreement, uint64_t id)
{
    raw_unlink(entry_name(agreement, id).path);
    if (KERNEL(unlinkat, AT_FDCWD, (uintptr_t)shared_name(agreement, "/nodes").path,
               AT_REMOVEDIR) == 0)
        raw_unlink(shared_name(agreement, "/decision").path);
    KERNEL(unlinkat, AT_FDCWD, (uintptr_t)shared_name(agreement, "").path, AT_REMOVEDIR);
}

static void add_entry(const struct agreement *agreement)
{
    uint64_t id = agreement->node->entry = random_id();
    if (is_on_one_node(agreement->launch))
        return;
    create(agreement, shared_name(agreement, ""), O_DIRECTORY);
    create(agreement, shared_name(agreement, "/nodes"), O_DIRECTORY);
    create(agreement, entry_name(agreement, id), O_WRONLY | O_EXCL);
}

static bool take_step(struct node_signatures *node, enum answer from, enum answer to)
{
    return atomic_compare_exchange_strong(&node->answer, &(uint32_t){from}, to);
}

void agreement_sign(struct agreement *agreement, const struct launch *launch,
                    const struct destination *destination)
{
    *agreement = (struct agreement){launch, destination, NULL};
    /* Another launch with this key could have left entries, or be making them. */
    if (!launch->is_unique && launch->size != 1)
        return;
    struct node_signatures *node = agreement->node = map_node(agreement);
    if (node && ++node->count == ranks_on_node(launch) &&
        take_step(node, UNDECIDED, ADDING_ENTRY)) {
        add_entry(agreement);
        node->answer = ENTRY_ADDED;
    }
}

static uint64_t add_up_entries(const struct agreement *agreement)
{
    uint64_t sum = 0;
    DIR *folder = opendir(shared_name(agreement, "/nodes").path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        sum += strtoull(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
    return sum;
}

static enum answer read_decision(const char *path)
{
    char text[8] = "";
    for (int tries = 0; tries < READ_TRIES; tries++) {
        long size = KERNEL(readlinkat, AT_FDCWD, (uintptr_t)path, (uintptr_t)text, sizeof text - 1);
        if (size >= 0 || size == -ENOENT || size == -EACCES || size == -ENOTDIR)
            break;
        pause_for(100 * NS_PER_MS);
    }
    return !*text ? UNDECIDED : strcmp(text, "yes") == 0 ? YES : NO;
}

static enum answer decide_among_nodes(const struct agreement *agreement, int rank, int world_size)
{
    struct file_name decision = shared_name(agreement, "/decision");
    pause_for(min_u64((uint64_t)rank * DELAY_NS_PER_RANK, LONGEST_DELAY_NS));
    enum answer answer = read_decision(decision.path);
    if (answer == UNDECIDED) {
        bool is_complete = world_size > 0 && add_up_entries(agreement) == (uint64_t)world_size;
        answer = KERNEL(symlinkat, (uintptr_t)(is_complete ? "yes" : "no"), AT_FDCWD,
                        (uintptr_t)decision.path) != 0
                     ? read_decision(decision.path)
                 : is_complete ? YES
                               : NO;
    }
    return answer == YES ? YES : NO;
}

static enum answer decide_for_node(const struct agreement *agreement, int rank, int world_size)
{
    const struct launch *launch = agreement->launch;
    if (is_on_one_node(launch))
        return launch->size == (uint32_t)world_size ? YES : NO;
    enum answer answer = decide_among_nodes(agreement, rank, world_size);
    remove_entry(agreement, agreement->node->entry);
    return answer;
}

bool agreement_decide(struct agreement *agreement, int rank, int world_size)
{
    struct node_signatures *node = agreement->node;
    if (!node)
        return false;
    take_step(node, UNDECIDED, NO);
    while (node->answer < NO) {
        if (take_step(node, ENTRY_ADDED, DECIDING))
            node->answer = decide_for_node(agreement, rank, world_size);
        else
            pause_for(PAUSE_NS);
    }
    bool is_agreed = node->answer == YES;
    if (++node->departures == node->count && ranks_on_node(agreement->launch) > 1)
        raw_unlink(node_file(agreement).path);
    raw_unmap(node, sizeof *node);
    return is_agreed;
}
