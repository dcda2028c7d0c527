/* Takes a call of XRT's: passes it on, and shows it to its observer. */
#pragma once

#include "probe/xrt/call.h"

word intercept(struct hook *hook, word arguments[CALL_WORDS]);

/* The parts of `intercept`, for functions that it cannot call. */
xrt_function *hook_real(struct hook *hook);
bool hooks_are_listening(void);
/* While set, this thread's calls are XRT's own and pass unrecorded. Returns the earlier value. */
bool hooks_set_within_xrt(bool is_within);
void call_conclude(struct call *call);
