/* The ranks of a replay's own launch, which talk through the launcher's MPI. One that was started
 * alone is the only host, and needs none. Only the thread that joined may use them. If MPI fails,
 * it ends the launch. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct hosts {
    uint32_t own, count;
};

bool hosts_join(struct hosts *hosts, struct error *error);
void hosts_leave(const struct hosts *hosts);

/* Notes are small, may come at any time, and are never taken for data. */
struct host_note {
    uint32_t kind, subject, sender;
};

void hosts_send_note(uint32_t host, struct host_note note);
/* False if none has come. */
bool hosts_take_note(struct host_note *note);
void hosts_send(uint32_t host, const void *data, size_t size);
void hosts_receive(uint32_t host, void *data, size_t size);

/* A barrier that does not block. Zeroed has not been reached. */
struct meeting {
    uintptr_t request;
    bool is_reached;
};

/* Reaches it, and tells whether all have. */
bool hosts_have_met(struct meeting *meeting);

/* All hosts call each of these. The first gives all of them host 0's data; the second gives host 0
 * the sum of all. */
void hosts_share(const struct hosts *hosts, void *data, size_t size);
void hosts_gather(const struct hosts *hosts, void *data, size_t size,
                  void (*add)(void *sum, const void *more, size_t size));
/* Waits for all. If any has failed, all do, with the error of the first. */
bool hosts_agree(const struct hosts *hosts, bool ok, struct error *error);
