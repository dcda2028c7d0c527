/* The readers keep a decompressor between them, so calls into libweft take turns. They end the
 * program when memory runs out, which here becomes an error. */
#pragma once

#include "base/error.h"

#include <weft/weft.h>

typedef bool task(void *context, struct error *error);

/* A thread that has its turn may take it again. */
void turn_take(void);
void turn_give(void);

/* For whoever has the turn, or works for the one who has. */
bool run_guarded(task *work, void *context, struct error *error);
bool run_in_turn(task *work, void *context, struct error *error);
/* The same, for a caller of the library. */
bool perform(task *work, void *context, struct weft_error *error);
