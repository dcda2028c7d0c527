/* Ties a kernel's arguments to the user's files. Arrays are held whole; streams pass through files
 * in TMPDIR, a window at a time, so that memory does not grow with them. */
#pragma once

#include "cli/sim/sources.h"

/* `text` is NAME=VALUE. */
bool data_assign(struct kernel_data *data, enum assignment what, const char *text,
                 struct error *error);
/* Protects the inputs, and claims the outputs. */
bool data_claim_files(const struct kernel_data *data, struct error *error);
/* Reads the inputs. `count` is NULL unless the user gave one. */
bool data_load(struct kernel_data *data, const uint64_t *count, struct error *error);
bool data_slide(struct invocation *invocation, unsigned argument, struct error *error);
/* For another run on the same data. */
bool data_rewind(struct invocation *invocation, struct error *error);
/* Writes the outputs, which get their names only when all are whole. */
bool data_save(struct kernel_data *data, struct error *error);
void data_free(struct kernel_data *data);
