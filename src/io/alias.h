/* Replaces the names in a job or a recording. The same text and key always give the same alias, and
 * a path keeps its folders, so that files still group and lie on their mounts. */
#pragma once

#include "base/text.h"
#include "io/job.h"
#include "store/chunk_file.h"

#define HIDDEN_GAP "something was not recorded; the details were removed with the names"

struct aliases {
    const char *key;
    struct idmap ids; /* the new record ids, by the old */
    struct pool pool;
};

struct short_text alias_of_host(const struct aliases *aliases, const char *host);

/* In place. The hosts in its trace are left to the caller. Adds to `losses` what had to go. */
void anonymize_job(struct aliases *aliases, struct io_job *job, struct messages *losses);
/* Writes all the streams except those that carry logs. */
void anonymize_recording(struct aliases *aliases, struct recording *recording,
                         struct chunk_file *out);

void aliases_free(struct aliases *aliases);

/* The parts that those two share. */
const char *alias_of_path(struct aliases *aliases, const char *path, size_t length);
struct short_text alias_of_command(const struct aliases *aliases, const char *command);
uint64_t alias_of_user(const struct aliases *aliases, uint64_t user);
/* Notes that the file with this id has the alias of `name`. Gives its new id. */
uint64_t alias_file(struct aliases *aliases, uint64_t id, const char *name, size_t length);
/* 0 stays 0. */
uint64_t alias_of_id(const struct aliases *aliases, uint64_t id);
void alias_container(const struct aliases *aliases, uint64_t uuids[CONTAINER_WORDS]);
