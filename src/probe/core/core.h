/* The probe's core: this process's stream, and the rules for touching it. */
#pragma once

#include "probe/core/settings.h"
#include "probe/core/warnings.h"
#include "store/write/spool.h"

/* NULL if the probe could not start, in which case it has said why. */
const struct settings *probe_settings(void);

/* At MPI_Init: starts recording, if that was waiting for MPI. */
void probe_wake(void);
/* While inside, with no drain under way: ends the stream, and goes on in a new one. */
void probe_renew_stream(void);
/* Whether that one is still too empty to be written. */
bool probe_is_optional(void);

/* Whether this thread's calls should be recorded now. A hint: only probe_enter decides. */
bool probe_is_listening(void);

/* Takes the process's lock, saves errno and holds off cancellation. Returns NULL, having done
 * none of that, if recording has stopped or this thread is already inside. Never call the
 * program's functions or the dynamic loader while inside. A forked child begins a stream of its own
 * here, so whatever a caller keeps belongs to one value of `header->stream`. */
struct spool *probe_enter(void);
void probe_leave(void);
/* While inside: lets other threads in for a moment. Returns whether the stream goes on. */
bool probe_pause(void);

/* Tells this process's stream from its ancestors'. It is 0 before the stream begins, and once
 * nothing more may be added. */
extern _Atomic uint32_t *probe_epoch_cell;

static inline uint32_t probe_epoch(void)
{
    return atomic_load_explicit(probe_epoch_cell, memory_order_relaxed);
}

extern struct spool_header *_Atomic probe_latest_header;

/* Of this process's stream; or NULL. */
static inline struct spool_header *probe_header(void)
{
    return probe_epoch() ? probe_latest_header : NULL;
}

/* From outside: begins the stream if a forked child has none yet. Gives the epoch. */
uint32_t probe_begin(void);

/* When this stream began, by its clock. */
uint64_t probe_birth(void);
/* When the job began, or else this process, by the stream's clock. */
uint64_t probe_job_start(void);

/* What to add to a time of the stream's clock, for its date. */
uint64_t probe_to_dates(void);

/* The process's one warning. `loss` completes "is no longer". */
void probe_warn(const char *cause, const char *loss);

/* While inside: gives up recording, with one warning; the program goes on. */
void probe_stop(const struct error *cause);
bool probe_has_stopped(void);

/* While inside: states something that the recording lacks. Each text is stated once. */
PRINTF_LIKE(1) void probe_gap(const char *format, ...);

/* From outside, even in a signal handler: states a gap; adds a note; stops. */
void probe_state_gap(const char *text);
void probe_note(const char *key, const char *text);
void probe_lacks_memory(void);
/* Likewise: counts a storage call that there was no room for. The first cause is kept. */
void probe_miss_call(const char *cause);

/* Called in a process that cannot even record that it failed to begin. */
extern void (*probe_on_silence)(void);

/* Whether this process has a stream yet. A forked child has none until it records something. */
bool probe_has_begun(void);
/* Whether its parent is still the one that started it. */
bool probe_has_first_parent(void);
/* Whether it has had one, even if that is finished. */
bool probe_is_own_process(void);

/* Says how the process is about to end; ENDING_UNSEEN takes that back. These two are safe in a
 * signal handler, and do nothing in the child of a vfork. */
void probe_note_ending(enum ending_kind kind, int status);
void probe_finish(void);
/* Does both, and what else is due at an exit. */
void probe_end_now(enum ending_kind kind, int status);

/* The path of another of weft's files, given from the probe's own folder. */
struct file_name probe_neighbour(const char *name);

/* Whether `weft record` would finish the stream if this process did not. */
bool probe_has_sweeper(void);
/* As the process ends: leaves that to it, if it can take it. */
bool probe_leaves_to_collector(void);
/* Of this process's stream; or NULL. */
struct collector *probe_collector(void);
