/* Learns that the loader has added libraries, and has them bound and listed. */
#pragma once

/* States as a gap any library whose calls have passed the wrappers by. */
void loads_state_gaps(void);
