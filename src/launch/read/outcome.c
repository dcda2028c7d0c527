#include "launch/read/outcome.h"

#include <string.h>

bool stream_ended_well(const struct stream *stream)
{
    const struct ending *ending = &stream->ending;
    return ending->kind == ENDING_EXEC || ending->kind == ENDING_GATHERED ||
           ending->kind == ENDING_FOREIGN || (ending->kind == ENDING_EXIT && ending->status == 0);
}

struct short_text stream_ending_text(const struct stream *stream)
{
    const struct ending *ending = &stream->ending;
    struct short_text result = {"killed or crashed"};
    if (!stream->has_ending)
        return (struct short_text){"end not recorded"};
    if (stream->is_copy)
        return (struct short_text){"saved while still running"};
    if (ending->kind == ENDING_EXEC)
        return (struct short_text){"became another program"};
    if (ending->kind == ENDING_GATHERED)
        return (struct short_text){"came to MPI_Finalize"};
    if (ending->kind == ENDING_FOREIGN)
        return (struct short_text){"last seen"};
    if (ending->kind == ENDING_EXIT)
        snprintf(result.text, sizeof result.text, "exit status %u", ending->status);
    if (ending->kind == ENDING_SIGNAL)
        snprintf(result.text, sizeof result.text, "killed by signal %u (%s)", ending->status,
                 strsignal((int)ending->status));
    return result;
}
