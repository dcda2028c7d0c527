#include "base/app/files/file_kind.h"

#include "base/app/alloc.h"
#include "base/text/extension.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    XCLBIN_PLATFORM_OFFSET = 352,
};

struct head {
    char bytes[4096]; /* with zeros after those of the file */
    size_t size;
};

static bool has_at(const struct head *head, size_t offset, const char *mark, size_t size)
{
    return memcmp(head->bytes + offset, mark, size) == 0;
}

/* Its magic number follows the version, in either byte order. */
static bool is_darshan_log(const struct head *head)
{
    return has_at(head, 8, "\x37\x35\x64\0\0\0\0\0", 8) ||
           has_at(head, 8, "\0\0\0\0\0\x64\x35\x37", 8);
}

/* Other tools' xclbins and ELFs may have taken hours to build, and do not count. A module has no
 * image, but a symbol for the count, where theirs have only numbers. */
static bool is_package(const struct head *head)
{
    static const char image[] = "weft kernel", symbol[] = "\0count";
    return has_at(head, 0, image, sizeof image) ||
           (has_at(head, 0, "xclbin2", 8) && has_at(head, XCLBIN_PLATFORM_OFFSET, "weft", 5)) ||
           (has_at(head, 0, ELFMAG, SELFMAG) &&
            head->bytes[offsetof(Elf32_Ehdr, e_machine)] == EM_M32 &&
            (memmem(head->bytes, sizeof head->bytes, image, sizeof image) ||
             memmem(head->bytes, sizeof head->bytes, symbol, sizeof symbol)));
}

/* A line of weft's ends with a module, an operation and a time. */
static bool has_folded_stack(const struct head *head)
{
    const char *end = strchr(head->bytes, '\n');
    const char *last = end ? memrchr(head->bytes, ';', (size_t)(end - head->bytes)) : NULL;
    int length = 0;
    return last && sscanf(last, ";%*23[A-Z0-9_-] %*15[a-z_-] %*20[0-9]%n", &length) == 0 &&
           last + length == end;
}

/* Data as text has only numbers, and perhaps nan and inf. */
static bool has_words(const struct head *head)
{
    size_t letters = 0, longest = 0;
    for (const char *at = head->bytes; at < head->bytes + head->size; at++) {
        if ((unsigned char)*at < ' ' && (!*at || !strchr("\t\n\f\r", *at)))
            return false;
        letters = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z' ? letters + 1 : 0;
        longest = letters > longest ? letters : longest;
    }
    return longest > 3 && strpbrk(head->bytes, " \n");
}

/* The patterns are fnmatch's, and hold for what every release has written. */
static const struct {
    const char *name, *patterns[4];
    bool (*recognises)(const struct head *head);
} kinds[] = {
    [FILE_DATA] = {.name = "plain data"},
    [FILE_RECORDING] = {"a recording", .patterns = {"\x89WEFT\r\n\x1a*"}},
    [FILE_DARSHAN_LOG] = {"a Darshan log", .recognises = is_darshan_log},
    [FILE_PAGE] = {"a page of weft's", .patterns = {"<!doctype html>*<title>weft report</title>*"}},
    [FILE_PERFETTO] = {"an export for Perfetto",
                       .patterns = {"{\"displayTimeUnit\":\"ns\",\"traceEvents\":\\[]}*",
                                    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":\\[{\"ph\":\"M\","
                                    "\"pid\":*"}},
    [FILE_VCD] = {"a VCD that weft exported", .patterns = {"$version weft *"}},
    [FILE_LOOM_TRACE] = {"a LOOM trace", .patterns = {"{\n  \"version\": 1,\n  \"trace_kind\": "
                                                      "\"loom_cycle_trace\",*"}},
    [FILE_LOOM_STATISTICS] = {"a file of LOOM's statistics",
                              .patterns = {"success: *\ntermination: *",
                                           "{\"success\":*,\"termination\":*,\"error_message\":*"}},
    [FILE_CAPTURE] = {"a capture that weft exported",
                      .patterns = {"{\"version\": \"1.0\",\n\"resources\": {\n\"*"}},
    [FILE_CAPTURE_DATA] = {.name = "the data that belongs under that name"},
    [FILE_REPLAY_REPORT] = {"a report of xrt-replay's",
                            .patterns = {"{*\"cpu\":*\"elapsed_us\":*\"iterations\":*"}},
    [FILE_BUS_LOG] = {"a log of the fabric's bus",
                      .patterns = {"+([0-9]) @(clock|@(read|write)+( +([0-9a-f])))\n*"}},
    [FILE_DEVICE_LOG] = {"a log of the software device",
                         .patterns = {"+([[:alnum:]_]) @(timeout|error|aborted)\n*",
                                      "+([[:alnum:]_]) *([!\n])count=[0-9]*"}},
    [FILE_PACKAGE] = {"a file that `weft pack` made", .recognises = is_package},
    [FILE_FOLDED] = {"a file of folded stacks", .recognises = has_folded_stack},
    [FILE_FABRIC] = {"a fabric that weft sized", .patterns = {FABRIC_HEADING "*"}},
    [FILE_TEXT] = {"a text", .recognises = has_words},
};

static enum file_kind kind_of(const struct head *head)
{
    for (enum file_kind kind = FILE_DATA; kind < COUNT_OF(kinds); kind++) {
        if (kinds[kind].recognises && kinds[kind].recognises(head))
            return kind;
        for (const char *const *pattern = kinds[kind].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, head->bytes, FNM_EXTMATCH) == 0)
                return kind;
    }
    return FILE_DATA;
}

enum file_kind file_kind_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return FILE_EMPTY;
    struct head head = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FILE_UNREADABLE;
    ssize_t size = read(fd, head.bytes, sizeof head.bytes - 1);
    close(fd);
    head.size = (size_t)size;
    enum file_kind kind = size >= 0 ? kind_of(&head) : FILE_UNREADABLE;
    bool is_called_raw = has_extension(path, ".bin") || has_extension(path, ".raw");
    return kind == FILE_TEXT && is_called_raw ? FILE_DATA : kind;
}

const char *file_kind_name(enum file_kind kind)
{
    return kinds[kind].name;
}

bool file_kind_replaces(enum file_kind kind, enum file_kind found)
{
    return found == FILE_EMPTY || found == kind || (kind == FILE_DATA && found == FILE_PACKAGE);
}
