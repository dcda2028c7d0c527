/* The words for the model's values, the same in every command. */
#pragma once

#include "accel/model/model.h"
#include "base/text/text.h"

enum {
    NAME_SIZE = 256,
};

/* A byte of an argument of a run, in a form that outlives the walk. */
struct place {
    uint64_t frame, byte;
    uint32_t run, argument;
    char kernel[NAME_SIZE], parameter[NAME_SIZE];
    struct kernel_design design;
    struct short_text design_name; /* empty, unless place_name_design has found a need */
};

struct place place_of(uint64_t frame, uint32_t run, const struct accel_kernel *kernel,
                      uint32_t argument, uint64_t byte);

struct place_text {
    char text[4 * NAME_SIZE];
};

/* "frame 2, run 0, kernel vadd (image 1)" */
struct place_text run_text(const struct place *place);
/* "frame 2, run 0, kernel vadd, argument 2 (c)" */
struct place_text place_text(const struct place *place);

/* "host_only", "cacheable"; "ext" for an ext::bo; empty where the program chose none. */
struct short_text allocation_text(const struct allocation *allocation);
/* "0x10000" */
struct short_text group_text(uint64_t group);

/* "completed", "error", "timeout"; "unfinished" for STATE_UNFINISHED. */
const char *state_name(uint64_t state);
const char *wait_name(enum wait_mode wait);

/* "a=#5 b=#6+128 n=1024", where #5 is a buffer and +128 a position in it. */
void describe_arguments(const struct object *run, struct bytes *text);
/* The same for a frame's buffers, each as the memory that it lies in. It names the first few. */
void describe_bindings(const struct frame *frame, struct bytes *text);
/* "txn_op_idx=0x1 ctx_pc=0x2 …" from the words that the driver left in a timed-out command. */
void describe_health(struct cursor health, struct bytes *text);
/* "gops=100 fps=30" from keys and values that each end in a NUL. */
void describe_config(struct cursor config, struct bytes *text);
