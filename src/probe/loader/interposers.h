/* A library that is preloaded before the probe gets a call first. If it passes that on through a
 * handle of libc, and not by RTLD_NEXT, the call goes round the probe. So for each function that
 * such a library defines, libc's own symbol is changed to lead to the wrapper. */
#pragma once

/* libc's function of that name, if its symbol has been changed; or NULL. */
void *interposers_original(const char *name);
