/* What writing a capture's setup and writing its frames share. */
#pragma once

#include "base/app/pool.h"
#include "formats/xrt/artifacts.h"
#include "formats/xrt/replay_json.h"

/* The file's lists grow side by side, each in a temporary file. */
enum section {
    HWCTXS,
    KERNELS,
    BUFFERS,
    RUNS,
    FRAMES,
    SECTION_COUNT,
};

struct exporter {
    const struct replay_json_export *request;
    struct error *error;
    struct artifacts artifacts;
    FILE *sections[SECTION_COUNT];
    uint64_t counts[SECTION_COUNT];

    /* Of the process at hand. */
    struct contents contents;
    struct pool pool;
    struct idmap setups, xclbins;
    struct setup *latest_context;
};

/* Begins an item's object, which has been given its name, and returns 1 + its number. */
uint64_t exporter_begin_item(struct exporter *work, enum section section);
/* Of what that returned. */
struct short_text exporter_name(enum section section, uint64_t item);

/* Give it every step. */
bool setup_follow(struct exporter *work, const struct step *step);
/* Writes the kernel of a run, unless it has been, and gives its item. */
bool setup_write_kernel(struct exporter *work, uint64_t run, uint64_t *item);
/* The members that tell xrt-replay where to put a memory. */
void setup_write_placement(const struct exporter *work, uint64_t memory);
/* At the end of a process, when their programs are known. */
void setup_write_contexts(struct exporter *work);
