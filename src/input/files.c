#include "input/files.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/os/say.h"
#include "base/text/extension.h"
#include "fabric/trace/trace_file.h"
#include "formats/darshan/darshan.h"
#include "formats/dftracer/dftracer.h"
#include "formats/loom/loom.h"
#include "formats/waveform/waveform.h"
#include "formats/xrt/replay_json.h"
#include "launch/read/open.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct sorting {
    struct input *input;
    const struct input_options *options;
    const char *operand;
    char **recordings;
    size_t recording_count;
    char **traces; /* DFTracer's */
    size_t trace_count;
    bool has_named_trace;
    struct error *error;
    bool has_failed;
    struct messages damage;
};

enum import {
    IMPORT_LOOM,
    IMPORT_PORT_DUMPS,
    IMPORT_WAVEFORM,
    IMPORT_CAPTURE,
};

static bool import_trace(struct sorting *sorting, const char *path, enum import format)
{
    struct trace_file trace;
    trace_file_begin(&trace, sorting->input->imports, NULL);
    bool is_imported = format == IMPORT_WAVEFORM
                           ? waveform_import(path, &sorting->options->waveform, trace.sink,
                                             &sorting->damage, sorting->error)
                           : (format == IMPORT_LOOM ? loom_import : loom_import_port_dumps)(
                                 path, trace.sink, &sorting->damage, sorting->error);
    trace_file_end(&trace);
    return is_imported;
}

static bool has_imports(struct sorting *sorting)
{
    struct input *input = sorting->input;
    return input->imports || (input->imports = file_temporary_stream(sorting->error));
}

static bool import(struct sorting *sorting, const char *path, enum import format)
{
    struct input *input = sorting->input;
    if (!has_imports(sorting))
        return false;
    return format == IMPORT_CAPTURE ? replay_json_import(path, sorting->options->artifacts,
                                                         input->imports, sorting->error)
                                    : import_trace(sorting, path, format);
}

static bool is_among_paths(const struct input *input, const char *path)
{
    for (size_t i = 0; i < input->path_count; i++)
        if (is_same_file(input->paths[i], path))
            return true;
    return false;
}

static void add_import(struct sorting *sorting, const char *path, enum import format,
                       bool is_in_folder)
{
    struct input *input = sorting->input;
    struct stat status;
    if (sorting->has_failed || is_among_paths(input, path))
        return;
    input->size += stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    *APPEND(input->paths, input->path_count) = xstrdup(path);
    static const char *const names[] = {"a LOOM trace", "LOOM's dumps of ports", "a waveform",
                                        "a capture of XRT's"};
    debug(DEBUG_INPUT, "%s is taken for %s", path, names[format]);
    if (import(sorting, path, format))
        return;
    messages_add(&sorting->damage, "%s", sorting->error->text);
    sorting->has_failed = !is_in_folder || format == IMPORT_CAPTURE; /* whose folder is all one */
}

/* A file that goes with a LOOM trace stands for it. False if the file is neither. */
static bool sort_trace(struct sorting *sorting, const char *path, int fd, bool is_in_folder)
{
    if (fd < 0)
        return false;
    char *dump = loom_first_port_dump(path);
    char *trace = dump ?: loom_recognises(fd) ? xstrdup(path) : loom_trace_beside(path);
    bool is_trace = trace;
    if (is_trace)
        add_import(sorting, trace, dump ? IMPORT_PORT_DUMPS : IMPORT_LOOM, is_in_folder);
    free(trace);
    return is_trace;
}

/* Among thousands of logs in a folder, a bad one is only damage. */
static void sort_file(const char *path, void *context)
{
    struct sorting *sorting = context;
    struct input *input = sorting->input;
    bool is_in_folder = strcmp(path, sorting->operand) != 0;
    if (dftracer_recognises(path)) {
        *APPEND(sorting->traces, sorting->trace_count) = xstrdup(path);
        sorting->has_named_trace |= !is_in_folder;
        return;
    }
    bool is_named_otherwise =
        is_in_folder && (has_extension(path, ".weft") || has_extension(path, ".darshan"));
    if (!is_named_otherwise && waveform_recognises(path)) {
        add_import(sorting, path, IMPORT_WAVEFORM, is_in_folder);
        return;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t start[CHUNK_MAGIC_SIZE];
    bool is_recording =
        read_exactly(fd, start, sizeof start, 0) && memcmp(start, chunk_magic, sizeof start) == 0;
    bool is_capture = !is_recording && replay_json_recognises(path, fd);
    if (is_capture)
        add_import(sorting, path, IMPORT_CAPTURE, is_in_folder);
    /* Many tools name a file .trace. */
    if (!is_recording &&
        (is_capture || sort_trace(sorting, path, fd, is_in_folder) ||
         (is_in_folder && (has_extension(path, ".trace") || has_extension(path, ".hex"))))) {
        close(fd);
        return;
    }
    char *own = *APPEND(input->paths, input->path_count) = xstrdup(path);
    bool is_log = !is_recording &&
                  (darshan_recognises(fd) || (is_in_folder && has_extension(path, ".darshan")));
    debug(DEBUG_INPUT, "%s is taken for a %s", path, is_log ? "Darshan log" : "recording");
    if (!is_log) {
        *APPEND(sorting->recordings, sorting->recording_count) = own;
    } else {
        APPEND(input->logs, input->log_count)->path = own;
        input->size += fd >= 0 ? (uint64_t)lseek(fd, 0, SEEK_END) : 0;
        if (!is_in_folder && !sorting->has_failed && !darshan_is_readable(fd, sorting->error))
            sorting->has_failed = !fail_in(sorting->error, "%s", path);
    }
    if (fd >= 0)
        close(fd);
}

static int compare_folders(const char *a, const char *b)
{
    size_t lengths[] = {(size_t)(basename(a) - a), (size_t)(basename(b) - b)};
    return strncmp(a, b, min_u64(lengths[0], lengths[1]))
               ?: (lengths[0] > lengths[1]) - (lengths[0] < lengths[1]);
}

static int compare_traces(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return compare_folders(a, b) ?: strcmp(a, b);
}

/* DFTracer compresses its file as it ends, so one that was cut off there may have left both. */
static bool repeats(const char *path, const char *former)
{
    size_t length = strlen(former);
    return strncmp(path, former, length) == 0 &&
           (!path[length] || strcmp(path + length, ".gz") == 0);
}

/* Those in one folder are one job. */
static void import_dftracer_jobs(struct sorting *sorting)
{
    struct input *input = sorting->input;
    size_t first = input->path_count;
    qsort(sorting->traces, sorting->trace_count, sizeof *sorting->traces, compare_traces);
    for (size_t i = 0; i < sorting->trace_count; i++) {
        char *path = sorting->traces[i];
        struct stat status;
        if (input->path_count > first && repeats(path, input->paths[input->path_count - 1])) {
            free(path);
            continue;
        }
        debug(DEBUG_INPUT, "%s is taken for a trace of DFTracer's", path);
        *APPEND(input->paths, input->path_count) = path;
        if (stat(path, &status) == 0)
            input->size += (uint64_t)status.st_size;
        else if (sorting->has_named_trace && !sorting->has_failed)
            sorting->has_failed = !fail_errno(sorting->error, "%s", path);
    }
    for (size_t end = first; !sorting->has_failed && first < input->path_count; first = end) {
        while (end < input->path_count &&
               compare_folders(input->paths[first], input->paths[end]) == 0)
            end++;
        if (has_imports(sorting) &&
            dftracer_import(input->paths + first, end - first, input->imports, &sorting->damage,
                            sorting->error))
            continue;
        messages_add(&sorting->damage, "%s", sorting->error->text);
        sorting->has_failed = sorting->has_named_trace;
    }
    free(sorting->traces);
}

struct short_text input_share_imports(const struct input *input)
{
    struct short_text path;
    fcntl(fileno(input->imports), F_SETFD, 0);
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fileno(input->imports));
    return path;
}

bool input_open_files(struct input *input, const struct input_options *options, char *const paths[],
                      enum scan_depth depth, struct error *error)
{
    static const char *const endings[] = {".weft",          ".darshan", ".trace",
                                          ".vcd",           ".vcd.gz",  ".fst",
                                          ".pfw",           ".pfw.gz",  ("/" REPLAY_JSON_NAME),
                                          PORT_DUMP_ENDING, NULL};
    struct sorting sorting = {input, options, .error = error};
    for (; *paths && !sorting.has_failed; paths++) {
        sorting.operand = *paths;
        size_t found = file_each_below(*paths, endings, sort_file, &sorting);
        if (!sorting.has_failed && (found == 0 || input->path_count + sorting.trace_count == 0))
            sorting.has_failed = !fail(error,
                                       "%s: this folder has no recordings, Darshan logs, XRT "
                                       "captures, LOOM or DFTracer traces or waveforms",
                                       *paths);
    }
    if (sorting.trace_count > 0)
        import_dftracer_jobs(&sorting);
    struct short_text imports;
    if (input->imports && !sorting.has_failed) {
        sorting.has_failed = !file_rewind_temporary(input->imports, error);
        imports = input_share_imports(input);
        *APPEND(sorting.recordings, sorting.recording_count) = imports.text;
        input->size -= (uint64_t)lseek(fileno(input->imports), 0, SEEK_END);
    }
    *APPEND(sorting.recordings, sorting.recording_count) = NULL;
    bool is_open =
        !sorting.has_failed && recording_open(&input->recording, sorting.recordings, depth, error);
    messages_add_all(&input->recording.damage, &sorting.damage);
    messages_free(&sorting.damage);
    free(sorting.recordings);
    return is_open;
}
