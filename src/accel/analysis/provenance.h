/* Provenance says which frame made the bytes that a readback or a digest shows. A replay needs that
 * to blame the right frame for a difference, and to count a frame as verified.
 *
 * XRT does not say which arguments a kernel writes. So each byte has a history: the runs that were
 * bound to it since the host last filled or read it. Each of those has a claim to the byte.
 *
 * The recording is read twice. The first pass learns each argument's role (roles.h): bytes that
 * changed while only one argument had them show that it is an output, and bytes that stayed the
 * same speak for an input. The second pass gives each result to the likeliest claim. Where the
 * evidence leaves two, the result names the other as its rival, so that no command blames one
 * alone.
 *
 * A result that a later frame replaced before anything saw it cannot be checked. Its frame is then
 * counted as overwritten, and not as verified. */
#pragma once

#include "accel/analysis/roles.h"
#include "accel/model/frame_set.h"
#include "accel/model/memory_map.h"
#include "accel/model/walk.h"

/* A run that may have written a byte. It has no padding, so that equal claims are equal bytes. */
struct claim {
    const struct accel_kernel *kernel; /* NULL in an unused claim */
    uint64_t frame;
    uint64_t origin; /* where byte 0 of the argument is in the memory */
    uint32_t run, argument;
};

struct result {
    struct range range;
    struct claim claim;
    struct claim rival; /* another run that had the bytes, if nothing shows which wrote them */
    bool was_digested;  /* a digest has shown these bytes as the claim left them */
};

struct provenance {
    struct memory_map bytes;
    struct roles roles;
    struct idmap last_contents;
    struct frame_set refused_frames; /* a start comes before the event that tells of this */
    struct frame_set finished;
    struct frame_set overwritten; /* a later frame replaced a result of theirs unseen */
    struct frame_set verified;    /* a result of theirs was seen, and none overwritten */
    struct idmap shared;          /* the ids of such memories, in a recording with looks */
    bool has_looks, is_learning;
};

/* Makes the first pass. */
void provenance_open(struct provenance *provenance, struct recording *recording,
                     const struct accel_process *process);
void provenance_close(struct provenance *provenance);

/* Give it every step of a walk, a readback after its results have been taken. */
void provenance_apply(struct provenance *provenance, const struct step *step);

/* Whether the step shows the device's bytes as finished runs left them. */
bool shows_results(const struct step *step);
/* Cuts the next result off `*rest`, which starts as the range of such a step, a digest or a write.
 */
bool provenance_next_result(struct provenance *provenance, const struct step *step,
                            struct range *rest, struct result *result);

/* Tells that a result of the frame has been seen. */
void provenance_verify(struct provenance *provenance, uint64_t frame);

/* Whether the bytes are the claim's work, so that they verify its frame. */
bool provenance_gives_results(const struct provenance *provenance, const struct claim *claim);
/* Of a step that may be the host's write or a run's result: whether a run may have made it. */
bool provenance_may_have_made(const struct provenance *provenance, const struct claim *claim);
bool provenance_is_output(const struct provenance *provenance, const struct accel_kernel *kernel,
                          uint32_t argument);

/* Of one of the frame's bindings. Where none of a run's buffers is known for an output, any may be.
 */
bool provenance_may_write(const struct provenance *provenance, const struct frame *frame,
                          size_t position);

/* Whether the step replaces the device's bytes in its range with the host's. */
bool reaches_device(const struct step *step);
