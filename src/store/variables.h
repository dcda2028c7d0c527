/* The environment variables through which `weft record` or a job script directs the probe. */
#pragma once

#define VARIABLE_OUTPUT "WEFT_OUTPUT"
#define VARIABLE_BUFFERS "WEFT_BUFFERS"
#define VARIABLE_FRAMES "WEFT_FRAMES"
#define VARIABLE_LAST "WEFT_LAST"
#define VARIABLE_XRT_CAPTURE "WEFT_XRT_CAPTURE"
#define VARIABLE_COUNTERS_ONLY "WEFT_COUNTERS_ONLY"
#define VARIABLE_BUDGET "WEFT_BUDGET"
#define VARIABLE_INCLUDE "WEFT_INCLUDE"
#define VARIABLE_EXCLUDE "WEFT_EXCLUDE"
#define VARIABLE_SPOOL "WEFT_SPOOL"
#define VARIABLE_DISABLE "WEFT_DISABLE"
#define VARIABLE_CONFIG "WEFT_CONFIG"
#define VARIABLE_SKIP "WEFT_SKIP"
#define VARIABLE_MPI_ONLY "WEFT_MPI_ONLY"
#define VARIABLE_GROUP "WEFT_GROUP"
#define VARIABLE_NO_GATHER "WEFT_NO_GATHER"
/* Set by `weft record` alone: its stream's id in hexadecimal, a colon, and the date it began. The
 * id is 0 where its command is a launcher, whose ranks take the file over. */
#define VARIABLE_JOB "WEFT_JOB"
/* Set by the first recorded process of a rank, for those that it starts. */
#define VARIABLE_LEAD "WEFT_LEAD"
