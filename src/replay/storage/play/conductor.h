/* Starts a host's processes and their threads, each once those have ended that had ended before it
 * began. So no more run at once than did in the recording. */
#pragma once

#include "replay/storage/play/player.h"

/* Returns once those of all hosts have ended. The figures get the time that this one took. */
void conduct(struct playing *playing, const struct hosts *hosts);
