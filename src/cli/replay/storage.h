/* `weft replay --storage` */
#pragma once

#include "cli/replay/options.h"

int replay_storage(const struct arguments *arguments);
