/* libweft: opens whatever `weft dump` does, and streams the same tables. Link with
 * `pkg-config --libs weft`, or with CMake's weft::weft.
 *
 * It prints nothing and never ends the program. Any thread may call it; the calls take turns. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function that fails says why in one of these, naming the file and the place. It may be NULL. */
struct weft_error {
    char text[1024];
};

enum weft_kind {
    WEFT_EMPTY, /* unknown, or not applicable; never a zero */
    WEFT_TEXT,  /* in any encoding */
    WEFT_UNSIGNED,
    WEFT_SIGNED,
    WEFT_REAL,
};

/* The kind may differ from row to row. */
struct weft_value {
    enum weft_kind kind;
    union {
        const char *text;
        uint64_t unsigned_number;
        int64_t signed_number;
        double real;
    } as;
};

enum weft_flaw {
    WEFT_DAMAGE,   /* a part of a file that is cut, altered or missing */
    WEFT_GAP,      /* something that could not be recorded */
    WEFT_LEFT_OUT, /* something that was not to be recorded */
};

struct weft_input;
struct ArrowArrayStream; /* as in <weft/arrow.h> */

/* Such as "0.1.0". */
const char *weft_version(void);

/* The tables, and the columns of one; NULL past the last. Later versions may add to both. */
const char *weft_table_name(size_t index);
const char *weft_column_name(const char *table, size_t index);

/* Opens files and folders as one set, or gives NULL. Each list ends with NULL. `options` may be
 * NULL itself; its items are such as "clock=tb.clk", with the names of `weft dump`'s options for
 * waveforms.
 *
 * With "apart=yes", each path is instead opened by itself, whenever a table is read. The rows then
 * name it in a column `source`, each flaw starts with "PATH: ", and one that cannot be opened is
 * only damage. */
struct weft_input *weft_open(const char *const paths[], const char *const options[],
                             struct weft_error *error);
void weft_close(struct weft_input *input);

/* Gets a value for each column, which lasts until it returns: 0 for the next row, or else to stop.
 */
typedef int weft_row_function(const struct weft_value values[], size_t count, void *context);

/* Streams a table, unsorted. Returns 0, also if it was told to stop; or -1. A table of a layer that
 * the input lacks has no rows. After a lack of memory, what was being read stays allocated. */
int weft_read(struct weft_input *input, const char *table, weft_row_function *take, void *context,
              struct weft_error *error);

/* Sentences on what the rows lack; NULL past the last. Some show only as a table is read, so ask
 * afterwards. Each lasts until the next call with this input. */
const char *weft_flaw(struct weft_input *input, enum weft_flaw kind, size_t index);

/* Returns 0, or else to make the stream fail. */
typedef int weft_flaw_function(enum weft_flaw kind, const char *text, void *context);

/* Gives a table as an Arrow stream, in batches of at most 65,536 rows. Returns 0 or -1. The stream
 * may outlast the input, and several may be read at once.
 *
 * `options` is as for weft_open, with `weft dump`'s include, exclude, rank, module, phase, time,
 * by, frames, type and window. `take_flaw`, unless it is NULL, gets what the rows lack, from within
 * the get_next that finds the end.
 *
 * For the files of an input that is apart, the one option "keep=yes" keeps its jobs and findings
 * from the same pass. The next stream of each then takes no pass of its own, and has no flaws. */
int weft_stream(struct weft_input *input, const char *table, const char *const options[],
                weft_flaw_function *take_flaw, void *context, struct ArrowArrayStream *out,
                struct weft_error *error);

#ifdef __cplusplus
}
#endif
#endif
