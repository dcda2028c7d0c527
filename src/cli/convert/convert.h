/* The parts of `weft convert`. Each writes the input to `stream`, and names in `losses` what the
 * format cannot hold. */
#pragma once

#include "cli/common/cycle_options.h"
#include "cli/common/input.h"
#include "formats/darshan/darshan.h"
#include "storage/transform/alias.h"

enum {
    TO,
    OUTPUT,
    ANONYMIZE,
    KEEP_DATA,
    KEY,
    PROCESS,
    NO_THREAD_IDS,
    CUT,
    FILTER = CUT + CUT_OPTION_COUNT,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
};

struct conversion {
    const struct arguments *arguments;
    struct input input;
    char *path;
    FILE *stream;
    struct aliases *aliases; /* NULL unless names are to be replaced */
    struct log_options log;
    struct messages losses;
    struct error error;
};

bool convert_to_darshan(struct conversion *work);
/* For a job that is already open, and is the input's only one. */
bool convert_job_to_darshan(struct conversion *work, struct io_job *job);
bool convert_to_weft(struct conversion *work);
bool convert_to_folded(struct conversion *work);
bool convert_to_loom(struct conversion *work);
bool convert_to_vcd(struct conversion *work);
bool convert_to_baseline(struct conversion *work);
bool convert_to_perfetto(struct conversion *work);
