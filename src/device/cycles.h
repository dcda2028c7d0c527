/* Runs kernels on the cycle simulator, and hands their traces to the probe. */
#pragma once

#include "fabric/probe_link.h"
#include "sim/kernel/evaluate.h"
#include "sim/map/mesh.h"

/* On the thread that submits the run. */
struct run_place cycles_next_place(void);

/* As `evaluate`, but it also fails if the kernel does not fit the mesh, or deadlocks on it. */
bool cycles_run(const struct kernel *kernel, struct invocation *invocation, const struct mesh *mesh,
                struct run_place place, struct error *error);
