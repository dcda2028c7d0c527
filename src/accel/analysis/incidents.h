/* The program's faults that show in its calls, and what the recording lacks of its inputs. */
#pragma once

#include "accel/analysis/provenance.h"
#include "accel/model/describe.h"
#include "store/read/blob_reader.h"

/* How often something happened, and the details of the earliest case. */
struct incidents {
    uint64_t count, frame;
    char *subject, *detail, *health;
    struct designs designs;
};

enum incident_kind {
    FAILED_FRAME,
    UNFINISHED_FRAME,
    REFUSED_FRAME,
    UNSYNCED_WRITE,
    RACING_READ,
    CHANGED_RESULT,
    UNREACHABLE_BANK,
    DISPLACED_SUB_BUFFER,
    BUFFER_AS_SCALAR,
    REFUSED_CONTEXT,
    FAILED_CALL,
    /* These are gaps. */
    UNOBSERVED_INPUT,
    UNCHECKED_FRAME,
    STALE_ARGUMENT,
    INCIDENT_KINDS,
};

struct incident_log {
    struct incidents of[INCIDENT_KINDS];
    uint64_t unobserved_bytes, unchecked_bytes, unexplained_addresses;
};

/* Returns whether this is now the earliest case. */
bool incidents_add(struct incidents *incidents, uint64_t frame, const char *subject,
                   const char *detail);
void incident_log_free(struct incident_log *log);

/* Follows one process. */
struct incident_finder {
    struct incident_log *log;
    struct walk *walk;
    struct provenance *provenance; /* optional; without it, some kinds are not found */
    struct memory_map unsynced, read_back;
    struct idmap addresses; /* a set: the buffers whose address is unused */
    struct blob_reader *blobs;
};

void incident_finder_open(struct incident_finder *finder, struct incident_log *log,
                          struct walk *walk, struct provenance *provenance);
/* Give it each step before the provenance gets it. */
void incident_finder_follow(struct incident_finder *finder, const struct step *step);
void incident_finder_close(struct incident_finder *finder);

/* "a host pointer": what makes a scalar mean nothing in another process. */
const char *stale_argument_name(uint64_t mode);
