/* What the environment asks of the probe, read once as the process starts. */
#pragma once

#include "accel/record/event.h"
#include "base/range.h"
#include "launch/process/rank_leader.h"
#include "probe/core/as_darshan.h"
#include "stacks/record/rows.h"

#include <stddef.h>
#include <sys/types.h>

enum {
    INHERITED_VARIABLES = 24,
};

struct settings {
    struct destination destination;
    enum buffers_mode buffers;
    enum stacks_mode stacks;
    struct range frames;
    uint64_t last;
    bool chooses_frames, ignores_xrt_settings;
    bool counts_only;
    bool is_under_weft;                          /* of `weft record` */
    bool is_traced;                              /* by `weft record --syscalls` */
    uint64_t budget, job_date;                   /* 0 for none */
    const struct surroundings *log_surroundings; /* NULL unless a Darshan log is to be left */
    const char *include, *exclude;
    struct darshan_setup darshan;
    uint32_t disabled_modules; /* of Darshan's, by its rules for modules and ranks */
    struct launch launch;
    pid_t leader; /* of the rank; 0 while it has none */
    uint64_t run; /* with preloading alone, what the processes of one job share */
    bool begins_run, is_skipped, waits_for_mpi, stays_apart;
    struct error notice; /* for this process to give, if it comes to record */
    uid_t user;
    const char *library; /* the probe's own path, as it was loaded */
    const char *folder;  /* that has weft's other parts, with a slash at its end */
    /* "NAME=VALUE" for each of our variables that children need; NULL where it is not set. */
    char *inherited[INHERITED_VARIABLES];
};

/* Fails with no text if recording is turned off. */
bool settings_read(struct settings *settings, struct error *error);
/* Tells the processes that this one starts that it leads their rank. */
void settings_pass_on_leader(struct settings *settings, const char *leader_text);
/* Whether "NAME=VALUE" is of a variable that can keep a process out of a recording. */
bool settings_can_divert(const char *entry);
