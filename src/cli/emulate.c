#include "base/app/alloc.h"
#include "base/app/child/child.h"
#include "cli/common/cycle_options.h"
#include "device/launch.h"
#include "device/settings.h"

#include <stdlib.h>

enum {
    MEMORY,
    CYCLES,
    MESH
};

static int run_emulate(const struct arguments *arguments)
{
    struct error error;
    size_t memory = MEMORY_SEPARATE;
    if (!option_choice(arguments, MEMORY, MEMORY_MODEL_NAMES, &memory, &error))
        return give_up(&error);
    if (arguments->values[MEMORY])
        require_memory(setenv(VARIABLE_MEMORY, MEMORY_MODEL_NAMES[memory], 1) == 0);
    if (option_device_cycles(arguments, CYCLES, &error) && device_enable(&error))
        become_command(arguments->operands, &error);
    return give_up(&error);
}

const struct command emulate_command = {
    .name = "emulate",
    .usage = "[--memory shared] [--cycles] -- COMMAND [ARG...]",
    .summary = "Runs an XRT program on the software device.\n"
               "The program and its children see it as device 0. It runs what `weft pack` wrote.\n"
               "\n"
               "  WEFT_DEVICE_LOG=FILE         append a line with checksums for each command\n"
               "  WEFT_DEVICE_WATCHDOG_MS=MS   time a command out after MS milliseconds\n"
               "  WEFT_DEVICE_CONTEXTS=N       refuse more contexts than N, as an NPU does\n"
               "  WEFT_DEVICE_FAULT=FAULT      misbehave: skip, slow:MS, flip:N, hang:N or error:N",
    .example = "weft emulate -- ./filter filter.xclbin in.ppm out.pgm",
    .options = {[MEMORY] = {"memory", 0, "separate|shared", "shared is one memory, as the NPU has",
                            VARIABLE_MEMORY},
                [CYCLES] = {"cycles", 0, NULL, "simulate each run, for `weft record` to keep",
                            NULL},
                [MESH] = MESH_OPTIONS},
    .required_operand = "COMMAND",
    .operands_are_a_command = true,
    .run = run_emulate,
};
