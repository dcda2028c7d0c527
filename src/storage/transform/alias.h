/* Replaces the names in a job or a recording. The same text and key always give the same alias, and
 * a path keeps its folders, so that files still group and lie on their mounts. */
#pragma once

#include "base/text/text.h"
#include "storage/counters/job.h"
#include "store/format/hash.h"

#define HIDDEN_GAP "something was not recorded; the details were removed with the names"

struct aliases {
    struct hash key;
    struct idmap ids; /* the new record ids, by the old */
    struct pool pool;
};

/* Without a key, or with an empty one, it takes a random key that is stored nowhere. */
bool aliases_begin(struct aliases *aliases, const char *key, struct error *error);

struct short_text alias_of_host(const struct aliases *aliases, const char *host);

/* In place. The hosts in its trace are left to the caller. Adds to `losses` what had to go. */
void anonymize_job(struct aliases *aliases, struct io_job *job, struct messages *losses);

void aliases_free(struct aliases *aliases);

/* The parts that input/anonymize.c uses too. */
const char *alias_of_path(struct aliases *aliases, const char *path, size_t length);
struct short_text alias_of_command(const struct aliases *aliases, const char *command);
struct short_text alias_text(const struct aliases *aliases, const char *prefix, const char *text,
                             size_t length);
/* For a user's or a job's id: from 1 to INT32_MAX. */
uint64_t alias_of_number(const struct aliases *aliases, uint64_t number);
/* Notes that the file with this id has the alias of `name`. Gives its new id. */
uint64_t alias_file(struct aliases *aliases, uint64_t id, const char *name, size_t length);
/* 0 stays 0. */
uint64_t alias_of_id(const struct aliases *aliases, uint64_t id);
void alias_container(const struct aliases *aliases, uint64_t uuids[CONTAINER_WORDS]);
