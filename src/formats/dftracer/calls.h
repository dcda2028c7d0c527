/* What DFTracer's events for POSIX and stdio say of an operation. */
#pragma once

#include "formats/dftracer/events.h"
#include "storage/transform/foreign_process.h"

/* What the trace leaves open. */
struct doubts {
    uint64_t outcomes, sizes;
};

/* OP_OTHER if it is not known, and OP_KIND_COUNT if it has nothing to do with a file. */
enum op_kind kind_of_call(const char *name);

/* Fills in the rest of an operation that has its API, kind, file and thread. The trace has no
 * offsets for most calls, so those are followed from the file's opening. */
void describe_call(const struct trace_event *event, struct foreign_process *process, struct op *op,
                   struct doubts *doubts);
