/* A small JSON file, read whole. The getters take NULL, and anything of another type, as absent. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <yajl/yajl_tree.h>

/* NULL on failure, whose message names the file. Free it with yajl_tree_free. `integers` is NULL,
 * or the keys for json_check_integers. */
yajl_val json_tree_read(const char *path, const char *const integers[], struct error *error);

/* Whether a file that starts so holds an object. */
bool json_starts_object(const char *start);

yajl_val json_member(yajl_val object, const char *key);
size_t json_length(yajl_val array);
yajl_val json_item(yajl_val array, size_t index);
/* "" if absent. */
const char *json_string_at(yajl_val object, const char *key);
/* UINT32_MAX if absent, negative or larger. */
uint32_t json_index(yajl_val number);
uint32_t json_index_at(yajl_val object, const char *key);
/* False unless it is a whole number from 0 that 64 bits hold. */
bool json_whole(yajl_val number, uint64_t *value);

/* Fails if, anywhere in the tree, a member that `keys` names holds something other than an integer
 * or a list of them. `keys` ends with NULL. */
bool json_check_integers(yajl_val tree, const char *const keys[], struct error *error);
