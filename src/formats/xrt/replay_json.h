/* The captures of XRT's own tools: a replay.json, and a file for each image and buffer content. */
#pragma once

#include "accel/analysis/survey.h"

#include <stdio.h>

#define REPLAY_JSON_NAME "replay.json"
#define NOTE_ITERATIONS "xrt.iterations"

bool replay_json_recognises(const char *path, int fd);

/* Appends a stream of events to `recording`. The data files are in `folder`, or if that is NULL,
 * beside `path`. */
bool replay_json_import(const char *path, const char *folder, FILE *recording, struct error *error);

/* From now on, large data files are checked and named, but not read. Only a replay can use such a
 * recording, and it saves more time than the replay takes. */
void replay_json_leave_data_in_files(void);

struct replay_json_export {
    struct recording *recording;
    const struct accel_survey *survey;
    uint64_t pid; /* the only process to export, or 0 */
    const char *folder;
    struct messages *losses; /* each completes "the output lacks" */
};

/* Writes the data files into the folder, and the JSON to the stream. */
bool replay_json_export(const struct replay_json_export *request, FILE *stream,
                        struct error *error);
