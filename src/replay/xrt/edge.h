/* All that the replayer needs done with C++ objects. One thread at a time. */
#pragma once

#include "accel/record/xrt_abi.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NULL, or the text of the exception that the function threw, valid until the next call. */
const char *edge_call(xrt_function *function, const word arguments[CALL_WORDS], word *result);
void edge_release(struct handle object);

/* These make an argument that is valid until the next of its kind. */
word edge_string(const char *text);
void edge_config_clear(void);
void edge_config_add(const char *key, const char *value);
/* A std::map of what was added, to strings or to numbers. */
word edge_config(bool has_texts);

/* Call xrt_core::config::detail's `set` and `get_string_value`. Where they throw, nothing happens.
 */
void edge_set_setting(xrt_function *set, const char *key, const char *value);
const char *edge_get_setting(xrt_function *get, const char *key);

#ifdef __cplusplus
}
#endif
