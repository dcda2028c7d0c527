/* Whatever is done with x86-64's own instructions is also done without them. WEFT_PORTABLE chooses
 * that way on any machine, so that it can be tested. */
#pragma once

#if defined(__x86_64__) && !defined(WEFT_PORTABLE)
#define USES_X86_64 1
#else
#define USES_X86_64 0
#endif
