/* How a fuzzer's bytes become files. seeds.py writes the same forms. */
#pragma once

#include "base/cursor.h"

#include <stdio.h>

#define SEPARATOR "\n=~=~=~=\n"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Cuts the next part off. An input that has run out gives empty ones. */
struct cursor next_part(struct cursor *input);

/* Each part is a file, in the order of `names`; an empty one is absent. */
void write_files(struct cursor input, const char *const names[]);
/* Each part is a chunk: a byte each of kind, lane, stream and sequence, two of plain size, and the
 * content. Checksums would stop a fuzzer at the door. */
void write_recording(struct cursor input, const char *const names[]);
/* Each part is a lane of a dead writer's spool, without the zeros at its end. The spool names the
 * second file as its recording, whatever the input says. */
void write_spool(struct cursor input, const char *const names[]);
