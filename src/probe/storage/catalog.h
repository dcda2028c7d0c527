/* What a stream says apart from its operations: each file's name, object and layout, and what its
 * APIs and symbols are. */
#pragma once

#include "probe/storage/appender.h"
#include "store/write/spool.h"

enum {
    NAMES_LANE_SIZE = 64 << 10,
};

/* While inside the probe: before a stream's first operation; before its first on the file. */
bool catalog_begin(struct spool *spool, struct error *error);
bool catalog_announce(struct spool *spool, struct io_file *file, struct error *error);
/* Declares the API, and all symbols that have a number by now. */
bool catalog_declare(enum io_api api, struct error *error);
struct declared catalog_declared(void);
/* From outside: announces a file that an operation only refers to. Gives its number. */
uint32_t catalog_refer_to(struct io_file *file);
/* From outside: adds a row about a file that an operation has been logged on. */
void catalog_add_fact(const uint64_t fields[NAME_WIDTH], const char *tail, size_t size);
/* From outside, once something is announced: appends the waiting names to the recording. */
bool catalog_drain(struct error *error);

/* From outside: the value of a file's attribute lustre.lov. */
void catalog_add_layout(struct io_file *file, const void *bytes, size_t size);
