/* What every reader starts from: its files, of any format, added up, with all that they lack. */
#pragma once

#include "accel/cut/needs.h"
#include "base/app/findings.h"
#include "input/state.h"

/* A folder stands for the files below it that are named as a format's are. On failure there is
 * nothing to free. It fails too if one of the files has been claimed as an output. */
bool input_read(struct input *input, const struct input_options *options, char *const paths[],
                enum scan_depth scan, enum survey_depth depth, struct error *error);
/* Puts a window of frames in the place of all else. */
bool input_narrow(struct input *input, struct range frames, enum prelude prelude,
                  struct error *error);
/* From now on, only these storage calls are read. The input takes the selection over. */
bool input_select(struct input *input, struct selection selection, struct error *error);
void input_survey_fully(struct input *input);
void input_free(struct input *input);

/* Storage is read a job at a time: first the recordings' jobs, then the logs. A job that cannot be
 * opened is added to the damage. Closing one adds its gaps to the others. */
size_t input_job_count(const struct input *input);
bool input_open_job(struct input *input, size_t number, struct io_job *job);
void input_close_job(struct input *input, struct io_job *job);
/* A descriptor of the log's bytes, or -1. */
int input_open_log(struct input *input, const struct input_log *log, struct error *error);

struct storage_visitor {
    void (*take_job)(struct io_job *job, size_t number,
                     void *context); /* after it has been surveyed */
    file_taker *take_file;
    void *context;
    bool needs_no_sums; /* then only recordings are surveyed, for their gaps */
    bool needs_findings;
};

void input_survey_storage(struct input *input, const struct storage_visitor *visitor);
/* Reads the surveyed jobs once more, until `take` fails. */
bool input_revisit_jobs(struct input *input,
                        bool (*take)(struct io_job *job, size_t number, void *context),
                        void *context);

/* Fails, saying why, if no frames were recorded. */
bool input_require_frames(const struct input *input, struct error *error);
bool input_require_cycles(const struct input *input, struct error *error);

enum flaw_kind {
    FLAW_DAMAGE,
    FLAW_GAP,
    FLAW_LEFT_OUT,
    FLAW_KINDS,
};

const struct messages *input_flaws(const struct input *input, enum flaw_kind kind);
/* Of all the layers. */
struct findings input_findings(struct input *input);
