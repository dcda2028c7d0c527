/* The WEFT_DEVICE_* variables, which docs/software-device.md describes. */
#pragma once

#include "sim/map/mesh.h"

#include <limits.h>
#include <stdint.h>

/* "1", or the settings of a fabric as mesh_read takes them. */
#define VARIABLE_CYCLES "WEFT_DEVICE_CYCLES"
#define VARIABLE_MEMORY "WEFT_DEVICE_MEMORY"

enum memory_model {
    MEMORY_SEPARATE,
    MEMORY_SHARED,
};

#define MEMORY_MODEL_NAMES ((const char *const[]){"separate", "shared", NULL})

enum fault {
    FAULT_NONE,
    FAULT_SKIP,
    FAULT_SLOW,
    FAULT_FLIP,
    FAULT_HANG,
    FAULT_ERROR,
};

struct settings {
    char log_path[PATH_MAX]; /* absolute, or empty for no log */
    uint64_t watchdog_ms;    /* 0 for none */
    uint64_t most_contexts;  /* 0 for no limit */
    enum fault fault;
    uint64_t fault_number; /* the command that is hit; milliseconds for FAULT_SLOW */
    enum memory_model memory;
    bool simulates;
    struct mesh mesh;
};

bool settings_read(struct settings *settings, struct error *error);

/* The fault that hits the command with this number. */
enum fault settings_fault_for(const struct settings *settings, uint64_t command);
