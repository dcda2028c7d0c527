#pragma once

/* Once the stream has ended: writes the replay.json, if XRT's settings ask for one. */
void xrt_deliver_capture(void);
