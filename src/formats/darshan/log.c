#include "formats/darshan/log.h"

#include "base/app/alloc.h"
#include "formats/darshan/darshan.h"
#include "formats/darshan/inflater.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    MARK_SIZE = LOG_VERSION_SIZE + WORD, /* the version and the magic number */
    OLD_HEADER_SIZE = 360,
    BEFORE_VARIABLES = 1 << MODULE_PNETCDF_VAR,
    BEFORE_DATASETS = BEFORE_VARIABLES | 1 << MODULE_H5D,
};

static const struct log_format formats[] = {
    {"3.00", 16, BEFORE_DATASETS, false, true},   {"3.10", 16, BEFORE_DATASETS, false, false},
    {"3.20", 16, BEFORE_VARIABLES, false, false}, {"3.21", 16, BEFORE_VARIABLES, false, false},
    {"3.41", LOG_MODULES, 0, true, false},
};

const char *log_module_name(unsigned id, char scratch[16])
{
    static const char *const others[DARSHAN_MODULES] = {
        [MODULE_DXT_POSIX] = "DXT_POSIX", [MODULE_DXT_MPIIO] = "DXT_MPIIO", [MODULE_APXC] = "APXC"};
    snprintf(scratch, 16, "number %u", id % LOG_MODULES);
    return module_with_id(id)                   ? module_with_id(id)->name
           : id < DARSHAN_MODULES && others[id] ? others[id]
                                                : scratch;
}

static bool has_magic(const uint8_t mark[MARK_SIZE], bool is_big_endian)
{
    return log_word(&(struct log){.is_big_endian = is_big_endian}, mark + LOG_VERSION_SIZE) ==
           LOG_MAGIC;
}

/* A log of format 2 is compressed as a whole. */
static bool read_mark(int fd, uint8_t mark[MARK_SIZE], bool *is_wrapped)
{
    struct stat status;
    if (pread(fd, mark, MARK_SIZE, 0) != MARK_SIZE || fstat(fd, &status) != 0)
        return false;
    bool is_bzip2 = memcmp(mark, "BZh", 3) == 0;
    *is_wrapped = is_bzip2 || memcmp(mark, "\x1f\x8b", 2) == 0;
    size_t size = MARK_SIZE;
    if (*is_wrapped) {
        struct inflater *inflater = inflater_new(fd, is_bzip2 ? CODEC_BZIP2 : CODEC_GZIP);
        inflater_begin(inflater, (struct range){0, (uint64_t)status.st_size});
        inflater_read(inflater, mark, &size);
        inflater_free(inflater);
    }
    return size == MARK_SIZE && (has_magic(mark, false) || has_magic(mark, true));
}

bool darshan_recognises(int fd)
{
    uint8_t mark[MARK_SIZE];
    return read_mark(fd, mark, &(bool){0});
}

static bool choose_format(struct log *log, struct error *error)
{
    uint8_t mark[MARK_SIZE];
    bool is_wrapped;
    if (!read_mark(log->fd, mark, &is_wrapped))
        return fail(error, "not a Darshan log");
    char version[LOG_VERSION_SIZE + 1] = "";
    memcpy(version, mark, LOG_VERSION_SIZE);
    log->is_big_endian = has_magic(mark, true);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        log->format = strcmp(version, formats[i].version) == 0 ? &formats[i] : log->format;
    if (version[0] == '1' || version[0] == '2')
        return fail(error,
                    "a Darshan log of format %s, which only Darshan 2's own tools read; weft reads "
                    "3.00 to 3.41",
                    version);
    if (!log->format)
        return fail(error,
                    "a Darshan log of format %s, which is %s this weft; it reads 3.00 to 3.41",
                    version, strcmp(version, "3.41") > 0 ? "newer than" : "unknown to");
    return !is_wrapped ||
           fail(error, "a Darshan log that has been compressed again; unpack it first");
}

static struct range region_at(const struct log *log, const uint8_t *entry)
{
    uint64_t offset = log_word(log, entry), size = log_word(log, entry + WORD);
    return (struct range){offset, offset + min_u64(size, UINT64_MAX - offset)};
}

bool log_read_header(struct log *log, struct error *error)
{
    struct stat status;
    if (!choose_format(log, error) ||
        !(fstat(log->fd, &status) == 0 || fail_errno(error, "cannot read")))
        return false;
    log->size = (uint64_t)status.st_size;
    bool is_wide = log->format->module_slots == LOG_MODULES;
    size_t size = is_wide ? LOG_HEADER_SIZE : OLD_HEADER_SIZE;
    uint8_t header[LOG_HEADER_SIZE];
    if (pread(log->fd, header, size, 0) != (ssize_t)size)
        return fail(error, "the log is cut short within its header");
    if (header[MARK_SIZE] > COMPRESSION_NONE)
        return fail(error, "the log's header names an unknown compression, number %u",
                    header[MARK_SIZE]);
    log->compression = header[MARK_SIZE];

    uint64_t flags = is_wide ? log_word(log, header + 24) : log_half_word(log, header + 20);
    const uint8_t *map = header + (is_wide ? 32 : 24),
                  *versions = map + 2 * WORD * (1 + log->format->module_slots);
    log->names = region_at(log, map);
    log->job = (struct range){size, log->names.start ? log->names.start : log->size};
    for (unsigned slot = 0, id = 0; slot < log->format->module_slots; slot++, id++) {
        while (id < DARSHAN_MODULES && log->format->absent_modules >> id & 1)
            id++;
        log->modules[id] = region_at(log, map + 2 * WORD * (1 + slot));
        log->versions[id] = log_half_word(log, versions + 4 * slot);
        log->incomplete |= (flags >> slot & 1) << id;
        if (!log->names.start && !range_is_empty(log->modules[id]))
            log->job.end = min_u64(log->job.end, log->modules[id].start);
    }
    return true;
}

bool darshan_is_readable(int fd, struct error *error)
{
    return log_read_header(&(struct log){.fd = fd}, error);
}
