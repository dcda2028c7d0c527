#include "probe/xrt/window_edges.h"

#include "base/os/clock.h"
#include "base/os/say.h"
#include "probe/xrt/buffers/window_contents.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/runs/completion.h"
#include "probe/xrt/window.h"

#include <inttypes.h>

enum {
    PATIENCE_SECONDS = 2,
    /* A turn stores the buffers again, so it comes seldom enough for that to take about 5%. */
    TURN_NS_PER_BYTE = 20,
    NEGLIGIBLE_BYTES = 1 << 20,
};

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
