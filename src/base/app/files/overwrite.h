/* What an output may take the place of. It never replaces a file that its command reads, nor
 * another output of that command. Unless forced, it replaces only what file_kind_replaces allows.
 *
 * output_open applies these rules to every file that it opens, so no command can leave them out. A
 * command also claims its outputs before it starts work, so as to refuse at once. Files are known
 * by device and inode, so links and other spellings of a name make no difference. */
#pragma once

#include "base/app/files/file_kind.h"
#include "base/error.h"

/* Starts a command, whose standard input counts as an input. Without this call, as in a library,
 * nothing is remembered and only the kinds are compared. */
void overwrite_begin(bool is_forced);

/* For every file that is read. It is done for a command's operands, and by file_read and
 * input_read; any other reader must call it. */
void overwrite_protect(const char *path);

/* Fails, saying why, if an output of this kind may not have that path. "-" is standard output. */
bool overwrite_check(const char *path, enum file_kind kind, struct error *error);
/* The same, and the path is then taken. */
bool overwrite_claim(const char *path, enum file_kind kind, struct error *error);
/* Fails if a path that was claimed has since turned out to be an input. */
bool overwrite_check_claims(struct error *error);
