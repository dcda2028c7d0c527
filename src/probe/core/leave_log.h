/* Turns a partial log into Darshan's, if this process may be its job's last. */
#pragma once

/* Once this process has finished its stream. */
void leave_log(void);
