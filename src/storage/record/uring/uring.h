/* Follows an io_uring by reading its two rings, with cursors of our own.
 *
 * Before a call that submits, the new entries become requests. After any call, the new completions
 * are matched to those by their tags, and logged. An entry that the kernel has taken before we came
 * may have been overwritten since, so it only counts as missed. What is left in the ring then gives
 * an estimate of the missed bytes.
 *
 * The ring may be another process's. Nothing here uses malloc; callers serialise their use of one.
 */
#pragma once

#include "storage/record/books.h"
#include "storage/record/uring/abi.h"

#include <stddef.h>

struct uring;

/* Files are the host's own. NULL is a pipe, a socket or the like. */
struct uring_host {
    /* Unless `is_in_rings`, the address may be bad. */
    bool (*peek)(struct uring *ring, uint64_t address, void *data, size_t size, bool is_in_rings);
    /* `transfer` may be NULL. If not, it gets the offset at which that will happen. */
    void *(*file_open_as)(struct uring *ring, int fd, struct op *transfer);
    void *(*file_named)(struct uring *ring, int folder, uint64_t path);
    void (*hold)(void *file);
    void (*release)(void *file);
    void (*forget_descriptor)(struct uring *ring, int fd);
    /* `other` is a rename's target or a link's source. */
    void (*log)(struct uring *ring, void *file, void *other, struct op op, const char *function);
    void (*meter)(struct uring *ring, enum meter meter, uint64_t amount);
};

/* The caller sets the first three, and zeroes the rest. */
struct uring {
    const struct uring_host *host;
    struct uring_shape {
        uint32_t flags, sq_size, cq_size;
    } shape;
    struct uring_addresses { /* 0 while they are not known */
        uint64_t sq_head, sq_tail, array, entries, cq_tail, completions;
    } at;

    uint32_t next_entry, next_completion;
    bool is_watched;
    struct uring_requests *requests;
    void **registered;
    uint32_t registered_count;
};

void uring_begin(struct uring *ring);
/* For one that was set up by the system call: the program has mapped this part of it. */
void uring_locate(struct uring *ring, const struct uring_parameters *parameters, uint64_t offset,
                  uint64_t address);

/* Before a call. `tail` is that of the entries, or NULL for the one that the ring has. */
void uring_take_entries(struct uring *ring, const uint32_t *tail, uint64_t now, uint32_t thread);
void uring_take_completions(struct uring *ring, uint64_t now);

/* After io_uring_register has succeeded. */
void uring_note_registration(struct uring *ring, uint32_t code, uint64_t argument, uint32_t count);
/* The same for the files alone. With no `fds`, the places are empty. */
void uring_register_files(struct uring *ring, uint64_t fds, uint32_t count);
void uring_update_files(struct uring *ring, uint32_t first, uint64_t fds, uint32_t count);

/* Takes a last look, and gives up on the requests that remain. The ring may be used again. */
void uring_settle(struct uring *ring, uint64_t now);
/* In a forked child, which takes over from here. */
void uring_inherit(struct uring *ring);
void uring_free(struct uring *ring);
