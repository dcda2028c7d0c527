/* The environment variables through which `weft record` or a job script directs the probe. */
#pragma once

#define VARIABLE_OUTPUT "WEFT_OUTPUT"
#define VARIABLE_BUFFERS "WEFT_BUFFERS"
#define VARIABLE_COUNTERS_ONLY "WEFT_COUNTERS_ONLY"
#define VARIABLE_BUDGET "WEFT_BUDGET"
#define VARIABLE_INCLUDE "WEFT_INCLUDE"
#define VARIABLE_EXCLUDE "WEFT_EXCLUDE"
#define VARIABLE_SPOOL "WEFT_SPOOL"
/* Set by `weft record` alone: its stream's id in hexadecimal, a colon, and the date it began. */
#define VARIABLE_JOB "WEFT_JOB"
