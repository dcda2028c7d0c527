#include "tracer/process.h"

#include "base/app/alloc.h"
#include "base/os/process.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

enum {
    LONGEST_COMMAND = 120 << 10,
};

static void begin_program(struct traced_process *process)
{
    static char text[LONGEST_COMMAND];
    process->command.size = 0;
    bytes_append(&process->command, text,
                 process_read(process->stream.pid, "cmdline", text, sizeof text));
    process->stream.birth = moment_now();
}

struct traced_process *process_begin(pid_t pid, pid_t parent_pid, struct traced_process *parent)
{
    struct traced_process *process = xcalloc(1, sizeof *process);
    process->stream = (struct traced_stream){pid, parent_pid, .command = &process->command,
                                             .descriptors = &process->descriptors};
    begin_program(process);
    if (!parent)
        return process;
    parent->has_children = true;
    process->has_probe = parent->has_probe;
    process->descriptors = descriptors_copy(&parent->descriptors);
    for (size_t i = 0; i < parent->code_count; i++)
        *APPEND(process->code, process->code_count) = parent->code[i];
    return process;
}

void process_become_other_program(struct traced_process *process)
{
    stream_end(&process->stream, (struct ending){.kind = ENDING_EXEC}, NULL, false);
    descriptors_drop_closed(&process->descriptors, process->stream.pid);
    process->is_wefts = process->has_probe = process->knows_signals = false;
    process->code_count = 0;
    begin_program(process);
}

/* One that the probe knows nothing of gets a stream in any case, so that it is not missed. */
void process_end(struct traced_process *process, struct ending ending, const struct rusage *usage)
{
    stream_end(&process->stream, ending, process->has_children ? NULL : usage,
               !process->has_probe && !process->is_wefts);
    descriptors_free(&process->descriptors);
    bytes_free(&process->command);
    free(process->code);
    free(process);
}

static bool is_one_of(const char *path, const char *const patterns[])
{
    while (*patterns && fnmatch(*patterns, path, 0) != 0)
        patterns++;
    return *patterns;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void read_code(struct traced_thread *thread)
{
    static const char *const loaders[] = {"*/ld-linux*.so*", "*/ld-2.*.so*", "*/libweft-*", NULL};
    static const char *const libcs[] = {"*/libc.so.6*", "*/libc-2.*.so*", "*/libpthread*.so*",
                                        NULL};
    struct traced_process *process = thread->process;
    char path[64], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", thread->id);
    FILE *maps = fopen(path, "re");
    for (int pass = 0; maps && pass < 2; pass++, rewind(maps)) {
        process->code_count = 0;
        for (size_t size = 0; getline(&line, &size, maps) > 0;) {
            char *rest;
            struct range memory = {strtoull(line, &rest, 16), 0};
            memory.end = strtoull(rest + 1, &rest, 16);
            process->has_probe |= strstr(line, "/libweft-probe.so") != NULL;
            if (pass && strlen(rest) > 3 && rest[3] == 'x')
                *APPEND(process->code, process->code_count) =
                    (struct code){memory, is_one_of(line, loaders) ||
                                              (process->has_probe && is_one_of(line, libcs))};
        }
        free(line);
        line = NULL;
    }
    if (maps)
        fclose(maps);
}

bool process_leaves_to_probe(struct traced_thread *thread, uint64_t address)
{
    struct traced_process *process = thread->process;
    for (int tries = 0; tries < 2 && !process->is_wefts; tries++) {
        for (size_t i = 0; i < process->code_count; i++)
            if (address - process->code[i].memory.start < range_size(process->code[i].memory))
                return process->code[i].is_left_to_probe;
        if (tries == 0)
            read_code(thread);
    }
    return process->is_wefts || (process->has_probe && process->code_count == 0);
}

uint64_t status_number(const char *status, const char *label, int base)
{
    const char *found = strstr(status, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

size_t thread_peek(const struct traced_thread *thread, uint64_t address, void *data, size_t size)
{
    ssize_t copied = process_vm_readv(thread->id, &(struct iovec){data, size}, 1,
                                      &(struct iovec){(void *)address, size}, 1, 0);
    if (copied < 0 && errno == EPERM)
        stream_state_gap(
            &thread->process->stream,
            "a traced process closed its memory to others, so its later calls are missing");
    return copied < 0 ? 0 : (size_t)copied;
}

struct traced_file *thread_file_at(struct traced_thread *thread, int folder, uint64_t path)
{
    enum {
        USUAL = 256
    };
    char text[PATH_MAX] = "";
    if (path && !memchr(text, 0, thread_peek(thread, path, text, USUAL)) &&
        !memchr(text, 0, thread_peek(thread, path, text, sizeof text)))
        return NULL;
    return traced_file_at(&thread->process->descriptors, thread->id, folder, text);
}
