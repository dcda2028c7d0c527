#include "probe/xrt/window.h"

#include "base/os/clock.h"
#include "base/os/say.h"
#include "base/text/text.h"
#include "probe/xrt/buffers/window_contents.h"
#include "probe/xrt/frames.h"
#include "probe/xrt/log.h"
#include "store/write/notes.h"

#include <inttypes.h>

enum {
    PATIENCE_SECONDS = 2,
    /* A turn stores the buffers again, so it comes seldom enough for that to take about 5%. */
    TURN_NS_PER_BYTE = 20,
    NEGLIGIBLE_BYTES = 1 << 20,
};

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

/* The device's bytes can be taken only while it leaves them alone. */
static bool await_frames(void)
{
    uint64_t deadline = clock_now() + (uint64_t)PATIENCE_SECONDS * NS_PER_SECOND;
    bool is_same_stream = true;
    window.is_changing = true;
    while (is_same_stream && !frames_have_landed(clock_now() > deadline))
        is_same_stream = probe_pause();
    window.is_changing = false;
    return is_same_stream;
}

static void begin_here(void)
{
    objects_bury_dead();
    window.is_open = true;
    log_begin_again(registry.frame_count);
    window_contents_forget_all();
    frames_state_stragglers();
    window.turn_frame = registry.frame_count;
    window.turn_time = clock_now();
}

static void end_here(void)
{
    window_contents_take_final();
    window.is_open = false;
    window.over_in = probe_epoch();
}

static bool is_turn_due(void)
{
    return xrt->request.last && registry.frame_count - window.turn_frame >= xrt->request.last &&
           (clock_now() - window.turn_time) / TURN_NS_PER_BYTE + NEGLIGIBLE_BYTES >=
               registry.memory_bytes;
}

bool window_admit_frame(void)
{
    while (window.is_changing)
        if (!probe_pause())
            return false;
    if (window_is_over())
        return false;
    bool ends = registry.frame_count == xrt->request.frames.end;
    bool begins =
        window_is_open() ? is_turn_due() : registry.frame_count == xrt->request.frames.start;
    if ((ends || begins) && !await_frames())
        return false;
    if (ends || begins)
        debug(DEBUG_XRT, "the window %s at frame %" PRIu64, ends ? "ends" : "begins",
              registry.frame_count);
    if (ends)
        end_here();
    else if (begins)
        begin_here();
    return !ends;
}
