#include "storage/transform/alias.h"

#include "base/app/alloc.h"
#include "storage/counters/apmpi.h"
#include "storage/counters/heat_map.h"
#include "storage/counters/records.h"
#include "storage/record/record_id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

bool aliases_begin(struct aliases *aliases, const char *key, struct error *error)
{
    *aliases = (struct aliases){0};
    if (!key || !*key)
        return getentropy(&aliases->key, sizeof aliases->key) == 0 ||
               fail_errno(error, "cannot make a random key; give one with --key");
    aliases->key = hash_of(key, strlen(key));
    return true;
}

static struct hash keyed_hash(const struct aliases *aliases, const void *data, size_t size)
{
    struct hash parts[] = {aliases->key, hash_of(data, size)};
    return hash_of(parts, sizeof parts);
}

struct short_text alias_text(const struct aliases *aliases, const char *prefix, const char *text,
                             size_t length)
{
    struct short_text alias;
    snprintf(alias.text, sizeof alias.text, "%s%016" PRIx64, prefix,
             keyed_hash(aliases, text, length).low);
    return alias;
}

struct short_text alias_of_host(const struct aliases *aliases, const char *host)
{
    return alias_text(aliases, "host-", host, strlen(host));
}

struct short_text alias_of_command(const struct aliases *aliases, const char *command)
{
    return alias_text(aliases, "command-", command, strlen(command));
}

uint64_t alias_of_number(const struct aliases *aliases, uint64_t number)
{
    return keyed_hash(aliases, &number, sizeof number).low % INT32_MAX ?: INT32_MAX;
}

static bool is_no_secret(const char *name, size_t length)
{
    static const char *const names[] = {"<STDIN>",           "<STDOUT>", "<STDERR>",
                                        RING_NAME,           "APMPI",    "darshan-apmpi-header",
                                        "darshan-bgq-record"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
            return true;
    return heat_map_module(name, length);
}

const char *alias_of_path(struct aliases *aliases, const char *path, size_t length)
{
    if (is_no_secret(path, length))
        return pool_copy(&aliases->pool, path, length);
    struct bytes alias = {0};
    for (size_t start = 0, end; start < length; start = end + 1) {
        const char *slash = memchr(path + start, '/', length - start);
        end = slash ? (size_t)(slash - path) : length;
        bytes_format(&alias, "%s%s",
                     end > start ? alias_text(aliases, "", path + start, end - start).text : "",
                     slash ? "/" : "");
    }
    require_memory(!alias.failed);
    const char *copy = pool_copy(&aliases->pool, alias.data, alias.size);
    bytes_free(&alias);
    return copy;
}

uint64_t alias_of_id(const struct aliases *aliases, uint64_t id)
{
    const uint64_t *known = idmap_get(&aliases->ids, id);
    return known ? *known : id ? keyed_hash(aliases, &id, sizeof id).low : 0;
}

/* An id that is the hash of a name would give that name away to whoever can guess it. */
uint64_t alias_file(struct aliases *aliases, uint64_t id, const char *name, size_t length)
{
    if (id == record_id_of(name, length) && !idmap_get(&aliases->ids, id)) {
        const char *alias = alias_of_path(aliases, name, length);
        uint64_t new_id = record_id_of(alias, strlen(alias));
        require_memory(
            idmap_put(&aliases->ids, id, pool_copy(&aliases->pool, &new_id, sizeof new_id)));
    }
    return alias_of_id(aliases, id);
}

void alias_container(const struct aliases *aliases, uint64_t uuids[CONTAINER_WORDS])
{
    for (uint64_t *uuid = uuids; uuid < uuids + CONTAINER_WORDS; uuid += UUID_WORDS) {
        struct hash alias = keyed_hash(aliases, uuid, sizeof alias);
        if (uuid[0] | uuid[1])
            memcpy(uuid, &alias, sizeof alias);
    }
}

static void anonymize_values(const struct aliases *aliases, const struct module *module,
                             union counter_value values[], size_t count)
{
    for (size_t i = 0; i < module->count; i++)
        if (module->counters[i].rule == RULE_ID)
            values[i].id = alias_of_id(aliases, values[i].id);
    if (module->id == MODULE_BGQ) /* its first counter is the job's id */
        values->id = alias_of_number(aliases, values->id);
    if (module->traits & HAS_CONTAINER)
        alias_container(aliases, &values[module->count].id);
    if (module->id == MODULE_APMPI && count > APMPI_RANK_WORDS) {
        char *host = (char *)&values[APMPI_HOST];
        host[APMPI_HOST_SIZE - 1] = 0;
        struct short_text alias = alias_of_host(aliases, host);
        strncpy(host, alias.text, APMPI_HOST_SIZE);
    }
}

struct settling {
    struct io_job *job;
    struct entries records;
};

static void keep_record(const struct record *record, void *context)
{
    struct settling *work = context;
    size_t size = record->value_count * sizeof *record->values;
    *APPEND(work->records.items, work->records.count) = (struct entry){
        work->job->files[record->file->position], pool_copy(&work->job->pool, record->values, size),
        0, (uint32_t)size, .rank = (int32_t)record->rank};
}

static void anonymize_module(const struct aliases *aliases, struct io_job *job,
                             const struct module *module)
{
    struct entries *entries = &job->entries[module->id];
    if (entries->are_tallies) {
        struct settling work = {.job = job};
        each_record(job, module, keep_record, &work);
        free(entries->items);
        *entries = work.records;
    }
    for (size_t i = 0; i < entries->count; i++)
        anonymize_values(aliases, module, entries->items[i].data,
                         entries->items[i].size / sizeof(union counter_value));
}

void anonymize_job(struct aliases *aliases, struct io_job *job, struct messages *losses)
{
    struct short_text command = alias_of_command(aliases, job->command);
    job->command = pool_copy(&job->pool, command.text, strlen(command.text));
    job->user = (int64_t)alias_of_number(aliases, (uint64_t)job->user);
    job->id = (int64_t)alias_of_number(aliases, (uint64_t)job->id);
    for (size_t i = 0; i < job->mount_count; i++)
        job->mounts[i].path =
            alias_of_path(aliases, job->mounts[i].path, strlen(job->mounts[i].path));
    /* `files_by_id` keeps the old ids, by which a trace that is still to be read names the files.
     */
    for (size_t i = 0; i < job->file_count; i++) {
        struct job_file *file = job->files[i];
        size_t length = file->name ? strlen(file->name) : 0;
        file->id = file->name ? alias_file(aliases, file->id, file->name, length)
                              : alias_of_id(aliases, file->id);
        file->name = file->name ? alias_of_path(aliases, file->name, length) : NULL;
        file->place = file->last_name = NULL;
    }
    for (const struct module *module = NULL; (module = module_after(module));)
        anonymize_module(aliases, job, module);

    size_t kept = 0;
    for (size_t i = 0; i < job->metadata_count; i++)
        if (strcmp(job->metadata[i].key, "lib_ver") == 0)
            job->metadata[kept++] = job->metadata[i];
    if (kept < job->metadata_count)
        messages_add(losses, "the job's metadata and MPI hints, which may hold names");
    job->metadata_count = kept;
    job->hint_count = 0;
    for (; job->foreign_module_count > 0;
         bytes_free(&job->foreign_modules[job->foreign_module_count].content))
        messages_add(losses, "the module %s, which weft cannot read and so cannot anonymize",
                     job->foreign_modules[--job->foreign_module_count].name);
    bool has_gaps = job->gaps.count > 0;
    messages_free(&job->gaps);
    if (has_gaps)
        messages_add(&job->gaps, HIDDEN_GAP);
}

void aliases_free(struct aliases *aliases)
{
    idmap_free(&aliases->ids);
    pool_free(&aliases->pool);
}
