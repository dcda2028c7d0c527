#include "device/log.h"

#include "base/app/files/file.h"
#include "base/app/visible.h"
#include "base/containers/bytes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Compiled in, so that the library needs nothing but libc to load. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

void log_complaint(const struct error *error)
{
    char *line;
    size_t size;
    FILE *stream = open_memstream(&line, &size);
    if (!stream)
        return;
    fputs("weft: software device: ", stream);
    print_visible(stream, error->text);
    fputc('\n', stream);
    if (fclose(stream) == 0)
        (void)!write(STDERR_FILENO, line, size);
    free(line);
}

static void describe_argument(const struct argument *argument, const struct binding *binding,
                              struct bytes *line)
{
    const struct datatype *type = argument->datatype;
    bytes_format(line, " %s=", argument_identifier(argument).text);
    if (argument->kind != ARGUMENT_SCALAR)
        bytes_format(line, "%016" PRIx64,
                     (uint64_t)XXH3_64bits(binding->data, binding->reach * type->size));
    else if (type->is_float)
        bytes_format(line, "%.9g", float_of(binding->scalar));
    else if (type->is_signed)
        bytes_format(line, "%" PRId32, (int32_t)binding->scalar);
    else
        bytes_format(line, "%" PRIu32, binding->scalar);
}

static void describe_run(const struct kernel *kernel, const struct invocation *invocation,
                         enum packet_state state, struct bytes *line)
{
    bytes_format(line, "%s", identifier_for(kernel->name).text);
    if (state == STATE_COMPLETED) {
        for (unsigned i = 0; i < kernel->argument_count; i++)
            describe_argument(&kernel->arguments[i], &invocation->bindings[i], line);
        bytes_format(line, " " COUNT_NAME "=%" PRIu64 "\n", invocation->count);
    } else {
        const char *failure = state == STATE_TIMED_OUT ? "timeout" : "error";
        bytes_format(line, " %s\n", state == STATE_ABORTED ? "aborted" : failure);
    }
}

/* The program's own output may be anything, and the log may be wanted amid it. */
static bool may_append(const char *path, struct error *error)
{
    static atomic_bool is_allowed;
    is_allowed = is_allowed || is_same_file(path, "/dev/stdout") ||
                 is_same_file(path, "/dev/stderr") || overwrite_check(path, FILE_DEVICE_LOG, error);
    return is_allowed || fail_in(error, "WEFT_DEVICE_LOG");
}

/* Holds no descriptor between lines, since the program could close or reuse it. */
static bool append(const char *path, const struct bytes *line, struct error *error)
{
    int file = line->failed ? -1 : open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    bool ok = (file >= 0 && write(file, line->data, line->size) == (ssize_t)line->size) ||
              fail_errno(error, "cannot write WEFT_DEVICE_LOG %s", path);
    if (file >= 0)
        close(file);
    return ok;
}

void log_run(const char *path, const struct kernel *kernel, const struct invocation *invocation,
             enum packet_state state)
{
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    struct bytes line = {0};
    struct error error;
    describe_run(kernel, invocation, state, &line);
    if (!(may_append(path, &error) && append(path, &line, &error)) &&
        !atomic_flag_test_and_set(&complained))
        log_complaint(&error);
    bytes_free(&line);
}
