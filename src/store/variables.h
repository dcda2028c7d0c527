/* The environment variables through which `weft record` or a job script directs the probe. */
#pragma once

#define VARIABLE_OUTPUT "WEFT_OUTPUT"
#define VARIABLE_BUFFERS "WEFT_BUFFERS"
#define VARIABLE_SPOOL "WEFT_SPOOL"
/* Set by `weft record` alone: the id of its stream, in hexadecimal. */
#define VARIABLE_JOB "WEFT_JOB"
