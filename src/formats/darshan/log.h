/* The frame of a log: a plain header, and compressed regions for the job, the names and each
 * module. */
#pragma once

#include "base/range.h"
#include "storage/counters/job.h"

#include <endian.h>

enum {
    LOG_MAGIC = 6567223,
    LOG_VERSION_SIZE = 8,
    LOG_MODULES = 64,
    LOG_HEADER_SIZE = 1328,
    LOG_JOB_SIZE = 4096,
    LOG_METADATA_SIZE = 1024,
    LOG_HOST_SIZE = 64,
    WORD = 8,
};

#define GAP_KEY "weft_gap" /* in the metadata of a log that weft wrote */

enum compression {
    COMPRESSION_ZLIB = 0,
    COMPRESSION_BZIP2 = 1,
    COMPRESSION_NONE = 2,
};

struct log_format {
    const char *version;
    unsigned module_slots;
    uint32_t absent_modules; /* a bit for each id that had no slot yet */
    bool has_nanoseconds, has_name_lengths;
};

struct log {
    int fd;
    const char *path;
    uint64_t size;
    const struct log_format *format;
    bool is_big_endian;
    enum compression compression;
    uint64_t incomplete;
    struct range job, names, modules[LOG_MODULES]; /* by the ids of format 3.41 */
    uint32_t versions[LOG_MODULES];
    struct messages *damage;
};

/* `fd`, `path` and `damage` are set. */
bool log_read_header(struct log *log, struct error *error);

/* "POSIX", "DXT_MPIIO", or "number 23". */
const char *log_module_name(unsigned id, char scratch[16]);

static inline uint64_t log_word(const struct log *log, const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return log->is_big_endian ? be64toh(word) : le64toh(word);
}

static inline uint32_t log_half_word(const struct log *log, const uint8_t *bytes)
{
    uint32_t half;
    memcpy(&half, bytes, sizeof half);
    return log->is_big_endian ? be32toh(half) : le32toh(half);
}
