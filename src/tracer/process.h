/* A traced process, and its threads. */
#pragma once

#include "base/range.h"
#include "tracer/stream.h"

struct traced_process {
    struct traced_stream stream;
    struct bytes command;
    struct descriptors descriptors;
    size_t thread_count;
    bool is_wefts;     /* it has yet to become the command */
    bool has_probe;    /* as far as is known */
    bool has_children; /* whose times the kernel adds to its own */
    bool is_let_go;
    bool knows_signals;
    uint64_t ignored_signals;
    struct code { /* its executable mappings, as last read */
        struct range memory;
        bool is_left_to_probe;
    } * code;
    size_t code_count;
    struct traced_ring **rings;
    size_t ring_count;
};

/* From the stop at its entry to that at its exit. */
struct traced_call {
    const struct system_call *known; /* NULL outside any that matters */
    uint64_t arguments[6];
    bool is_logged;
    uint64_t start;
    struct description *descriptions[2]; /* held; the second is that of a copy's target */
    struct traced_file *files[2];        /* held; those that it names */
    bool is_raced, is_restarted;
};

struct traced_thread {
    pid_t id;
    struct traced_process *process;
    struct traced_call call;
    uint64_t own_mask, shielded; /* signals: see tracer/shield.h */
    bool sets_action;
};

/* `parent` may be NULL. */
struct traced_process *process_begin(pid_t pid, pid_t parent_pid, struct traced_process *parent);
void process_become_other_program(struct traced_process *process);
void process_end(struct traced_process *process, struct ending ending, const struct rusage *usage);

/* Whether a call that this code makes is seen by the probe, or is the loader's. */
bool process_leaves_to_probe(struct traced_thread *thread, uint64_t address);

/* From the text of /proc/PID/status; 0 if that lacks the label. */
uint64_t status_number(const char *status, const char *label, int base);

/* Gives the bytes that could be copied. */
size_t thread_peek(const struct traced_thread *thread, uint64_t address, void *data, size_t size);
/* NULL for a bad address. */
struct traced_file *thread_file_at(struct traced_thread *thread, int folder, uint64_t path);
