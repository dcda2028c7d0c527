/* Syncs, for the calls that make one on the way. */
#pragma once

#include "probe/xrt/objects.h"

/* Before the device's bytes replace the host's. */
void transfer_prepare_download(struct object *buffer, struct range range);
void transfer_log_sync(const struct call *call, struct object *buffer, enum sync_mode direction,
                       struct range range);
