#include "storage/read/workers.h"

#include "base/app/alloc.h"
#include "launch/process/origin.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* Ranks on different nodes may have the same process ids. */
static uint64_t pid_key(const struct process *process, const char *note)
{
    return process->first->rank << 32 | stream_number(process->first, note);
}

size_t *find_parents(const struct capture *capture)
{
    size_t *parents = xcalloc(capture->process_count, sizeof *parents);
    struct idmap by_pid = {0};
    for (size_t position = 0; position < capture->process_count; position++) {
        const struct process *process = capture->processes[position];
        const struct process *parent = idmap_get(&by_pid, pid_key(process, NOTE_PARENT));
        parents[position] = parent ? parent->position : NOT_RECORDED;
        require_memory(idmap_put(&by_pid, pid_key(process, NOTE_PID), (void *)process));
    }
    idmap_free(&by_pid);
    return parents;
}

bool is_worker_of(const struct process *child, const struct process *parent)
{
    char *commands[] = {stream_command(child->last), stream_command(parent->last)};
    bool is_same = strcmp(commands[0], commands[1]) == 0 ||
                   strstr(commands[0], "multiprocessing") || strstr(commands[0], "loky.backend");
    free(commands[0]);
    free(commands[1]);
    return is_same;
}
