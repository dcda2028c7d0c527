/* What reading a capture's resources and reading its frames share. */
#pragma once

#include "accel/model/event_file.h"
#include "base/app/pool.h"
#include "formats/json_lists.h"

#include <limits.h>

/* Anything that the capture names. */
struct resource {
    uint64_t id;
    uint64_t context; /* of a kernel or a run */
    bool is_elf_flow; /* of a context */
    uint64_t size;    /* of a buffer; then: */
    uint64_t filled_in,
        filling;           /* 1 + the latest frame that gave it data, and a key of that file */
    struct resource *work; /* of a run: itself or the list, whichever started it last */
    uint64_t flight;       /* of that: 1 + its frame, until it is waited for */
};

struct importer {
    struct json_lists json;
    struct event_file events;
    char folder[PATH_MAX];
    struct pool pool;
    struct idmap resources, references, modules;
    uint64_t object_count, device, thread;
    struct bytes data, tail;
};

bool import_resources(struct importer *work, struct error *error);
bool import_frames(struct importer *work, struct error *error);

/* It has the next id. */
struct resource *importer_make(struct importer *work);
/* Gives the member `kind` of an item to a new resource as its name, or finds the one of that name.
 */
struct resource *importer_define(struct importer *work, const char *kind, yajl_val item,
                                 struct error *error);
struct resource *importer_find(struct importer *work, const char *kind, yajl_val item,
                               struct error *error);
uint64_t importer_key(const char *kind, const char *name);

/* Adds an event of the current thread. */
void importer_add(struct importer *work, struct event event, struct cursor tail);
/* Makes `name`'s thread the current one. */
void importer_become(struct importer *work, const char *name);

/* Each stores a data file, and gives its blob, which lasts until the next. An image is also left in
 * `data`. */
bool importer_store_image(struct importer *work, const char *name, struct blob *blob,
                          struct error *error);
bool importer_store_data(struct importer *work, const char *name, uint64_t size, struct blob *blob,
                         struct error *error);
/* Whether data of this size is to stay in its file; and that file's whole path, once checked. */
bool importer_leaves_in_file(uint64_t size);
bool importer_locate_data(const struct importer *work, const char *name, uint64_t size,
                          char path[PATH_MAX], struct error *error);
