#include "probe/xrt/window.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "probe/xrt/library.h"
#include "store/write/notes.h"

#include <inttypes.h>

struct window window = {.is_open = true};

bool window_begin(struct spool *spool, struct error *error)
{
    const struct capture_request *request = &xrt->request;
    bool is_off = range_is_empty(request->frames);
    window.is_open = !is_off && request->frames.start == 0;
    window.over_in = is_off ? probe_epoch() : 0;
    window.is_changing = false;
    window.turn_frame = 0;
    window.turn_time = clock_now();
    if (!request->last && range_size(request->frames) == UINT64_MAX)
        return true;
    char text[128] = "";
    if (request->last)
        snprintf(text, sizeof text, "the last %" PRIu64 " or more", request->last);
    else if (!is_off)
        snprintf(text, sizeof text, "%s", window_text(request->frames).text);
    return note_text(spool, NOTE_WINDOW, text, error);
}
