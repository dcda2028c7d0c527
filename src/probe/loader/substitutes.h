/* A program may ask with dlsym whether libc has a newer function, as the JDK does for fstatat64. It
 * then finds the probe's wrapper, which must work even where libc has no such function. */
#pragma once

/* What does the work of that function; NULL if nothing can. */
void *substitute_for(const char *name);
