/* How a process came to its end. */
#pragma once

#include "base/text/text.h"
#include "store/read/recording.h"

/* With status 0, or to go on in another stream. */
bool stream_ended_well(const struct stream *stream);
/* "exit status 0", "killed by signal 9 (Killed)" */
struct short_text stream_ending_text(const struct stream *stream);
