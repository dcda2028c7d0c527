/* The kinds of file that weft writes, told by their content. */
#pragma once

#include <stdbool.h>

enum file_kind {
    FILE_EMPTY, /* or absent, or a pipe or device: there is nothing to lose */
    FILE_UNREADABLE,
    FILE_DATA, /* any that is none of the others */
    FILE_RECORDING,
    FILE_DARSHAN_LOG,
    FILE_PAGE,
    FILE_PERFETTO,
    FILE_VCD,
    FILE_LOOM_TRACE,
    FILE_LOOM_STATISTICS,
    FILE_CAPTURE,
    FILE_CAPTURE_DATA, /* has no mark, so none is ever found */
    FILE_REPLAY_REPORT,
    FILE_BUS_LOG,
    FILE_DEVICE_LOG,
    FILE_PACKAGE,
    FILE_FOLDED,
    FILE_FABRIC,
    FILE_TEXT, /* with words in it, such as source code; weft writes none */
};

#define FABRIC_HEADING "# A fabric, as weft sim has sized it.\n"

enum file_kind file_kind_at(const char *path);
/* "a recording" */
const char *file_kind_name(enum file_kind kind);
/* Each kind replaces an empty file, and its own kind. Data replaces packages too, since `weft
 * extract` writes them as data. */
bool file_kind_replaces(enum file_kind kind, enum file_kind found);
