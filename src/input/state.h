/* An open input: its files, and what has been added up of them. */
#pragma once

#include "accel/analysis/survey.h"
#include "fabric/analysis/survey.h"
#include "formats/waveform/waveform.h"
#include "storage/findings/findings.h"

struct input {
    char **paths; /* of all its files */
    size_t path_count;
    struct recording recording; /* those that are recordings */
    struct input_log {
        const char *path;
        const struct stream *carrier; /* if it is within a recording */
    } * logs;
    size_t log_count;
    uint64_t size;
    FILE *imports; /* other tools' traces and captures, or a cut, as a recording */

    struct selection selection;
    enum survey_depth depth;
    bool is_abandoned; /* no more rows are wanted, nor the flaws that they would show */
    struct fabric_survey fabric;
    struct accel_survey accel;
    struct io_survey storage; /* once input_survey_storage has run */
    struct io_findings storage_findings;
    struct messages gaps, left_out;
};

/* Zeroed is fine. */
struct input_options {
    struct waveform_options waveform;
    const char *artifacts; /* the folder of the data files of XRT's captures */
};
