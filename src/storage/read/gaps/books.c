#include "storage/read/gaps/books.h"

#include "base/app/alloc.h"
#include "storage/read/gaps/family.h"
#include "storage/record/books.h"
#include "store/read/stream.h"

#include <stdlib.h>
#include <string.h>

/* What may go unmetered in an ordinary process. */
enum {
    FOR_PROGRAM = 32 << 10, /* read by the kernel as it starts one, and by libc for itself */
    FOR_LIBRARY = 2 << 10,  /* read by the loader */
    FOR_FORK = 4 << 10,     /* by a child before it has a stream, either way */
    FOR_SANITIZER = 2 << 20,
    /* The libraries of one that was killed; the end of one that finishes itself. */
    FOR_THE_UNTOLD = 1 << 20,
    OWN_PASSES = 3, /* that the latter may make over the recording */

    NAMED_ACCOUNTS = 5,
};

/* What a process has to answer for, its children included. */
struct account {
    uint64_t explained[DIRECTIONS], allowed[DIRECTIONS];
    uint64_t counted[DIRECTIONS]; /* by the kernel, if `is_counted` */
    uint64_t later[DIRECTIONS];   /* seen after that */
    bool is_counted, is_exempt, has_finished_itself;
    uint64_t forks;
    /* Those of them that could not ask the kernel. */
    uint64_t suspect_count;
    const struct stream *suspect;
    const char *silent_name;
    bool has_killed; /* the kernel counts the part of a call that was done before a kill */
};

static void add_stream(struct account *account, const struct stream *stream)
{
    uint64_t meters[METER_COUNT], kernel[KERNEL_FIELDS];
    bool is_metered = stream_numbers(stream, NOTE_METERS, meters, METER_COUNT);
    account->is_exempt |= !is_metered || stream->is_copy || stream->ending.failure[0];
    bool is_counted = stream_numbers(stream, NOTE_KERNEL, kernel, KERNEL_FIELDS);
    for (size_t way = 0; way < DIRECTIONS; way++) {
        account->explained[way] += meters[METER_SEEN + way];
        account->later[way] += meters[METER_SEEN + way];
        account->allowed[way] += meters[METER_SANITIZED] ? FOR_SANITIZER : 0;
        if (is_counted) {
            account->counted[way] = kernel[KERNEL_COUNTED + way];
            account->later[way] =
                range_size((struct range){kernel[KERNEL_SEEN + way], meters[METER_SEEN + way]});
        }
    }
    account->is_counted |= is_counted;
    account->forks += meters[METER_FORKS];
    account->has_finished_itself = meters[METER_SELF_FINISHED];
    account->allowed[OP_READ] +=
        FOR_PROGRAM + (meters[METER_LIBRARIES] * FOR_LIBRARY ?: FOR_THE_UNTOLD);
}

static void add_suspects(struct account *account, uint64_t count, const struct stream *suspect,
                         const char *silent_name)
{
    account->suspect_count += count;
    if (count && (!account->suspect || (silent_name && !account->silent_name))) {
        account->suspect = suspect;
        account->silent_name = silent_name;
    }
}

static void close_account(struct account *account, const struct relative *relative,
                          const struct process *process)
{
    for (size_t way = 0; way < DIRECTIONS; way++)
        account->allowed[way] +=
            FOR_FORK * (1 + range_size((struct range){relative->heard_children, account->forks}));
    account->is_exempt |= relative->has_exempt_child;
    add_suspects(account, relative->silent_children, process->last, relative->silent_name);
    if (!account->is_counted &&
        !(relative->silent_children && process->last->ending.kind == ENDING_EXEC))
        add_suspects(account, 1, process->last, NULL);
    account->has_killed |=
        process->last->ending.kind == ENDING_UNSEEN || process->last->ending.kind == ENDING_SIGNAL;
}

static void pass_up(const struct account *child, struct account *parent, uint64_t recording_size)
{
    uint64_t ending = child->has_finished_itself ? FOR_THE_UNTOLD + OWN_PASSES * recording_size : 0;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        parent->explained[way] +=
            child->is_counted ? child->counted[way] + child->later[way] : child->explained[way];
        parent->allowed[way] += child->is_counted ? 0 : child->allowed[way];
        parent->allowed[way] = max_u64(parent->allowed[way], ending) + (ending ? FOR_FORK : 0);
    }
    if (child->is_counted)
        return;
    parent->is_exempt |= child->is_exempt;
    parent->has_killed |= child->has_killed;
    add_suspects(parent, child->suspect_count, child->suspect, child->silent_name);
}

static bool find_remainder(const struct account *account, const struct account *strays,
                           uint64_t remainder[DIRECTIONS])
{
    bool has_gap = false;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        remainder[way] = range_size((struct range){account->explained[way] + strays->explained[way],
                                                   account->counted[way] + account->later[way]});
        remainder[way] =
            remainder[way] > account->allowed[way] + strays->allowed[way] ? remainder[way] : 0;
        has_gap |= remainder[way] > 0;
    }
    return has_gap && account->is_counted && !account->is_exempt && !strays->is_exempt;
}

static struct short_text amounts_text(const uint64_t bytes[DIRECTIONS])
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%.16s%s%s%.16s%s",
             bytes[OP_READ] ? size_text(bytes[OP_READ]).text : "", bytes[OP_READ] ? " read" : "",
             bytes[OP_READ] && bytes[OP_WRITE] ? " and " : "",
             bytes[OP_WRITE] ? size_text(bytes[OP_WRITE]).text : "",
             bytes[OP_WRITE] ? " written" : "");
    return text;
}

/* The kernel counts on through an exec, so an earlier program may be the cause. That of a fork's
 * parent hardly is. */
static void name_process(const struct capture *capture, const struct stream *last,
                         struct bytes *who)
{
    const char *former = NULL, *parents = "", *latest = stream_note(last, NOTE_ARGUMENT) ?: "";
    for (size_t i = 0; i < capture->stream_count; i++) {
        const struct stream *stream = capture->streams[i].stream;
        const char *program = stream_note(stream, NOTE_ARGUMENT) ?: latest;
        if (stream_number(stream, NOTE_PID) == stream_number(last, NOTE_PARENT))
            parents = program;
        if (stream->process == last->process && strcmp(program, latest) != 0 &&
            strcmp(program, parents) != 0)
            former = program;
    }
    bytes_format(who, "%s", stream_name(last).text);
    if (former)
        bytes_format(who, ", perhaps while it was %.30s", basename(former));
}

/* `own` is NULL for the account of `weft record`. */
static void state_remainder(struct io_job *job, const struct account *account,
                            const struct stream *own, const uint64_t remainder[DIRECTIONS])
{
    struct bytes who = {0};
    if (account->silent_name)
        bytes_format(&who, "%s, which %s started", account->silent_name,
                     stream_name(account->suspect).text);
    else if (account->suspect || own)
        name_process(job->capture, account->suspect ?: own, &who);
    else
        bytes_format(&who, "the command");
    uint64_t others =
        account->suspect ? account->suspect_count - 1 + (own && !account->silent_name) : 0;
    if (others == 1 && account->suspect_count == 1)
        bytes_format(&who, " or its parent");
    else if (others)
        bytes_format(&who, ", or one of %s", count_text(others, "other").text);
    messages_add(&job->gaps,
                 "the kernel counted %s by %s, which no recorded call explains; pipes and sockets "
                 "may be among that. %s; `weft record --syscalls` sees them",
                 amounts_text(remainder).text, (const char *)who.data ?: "a process",
                 account->silent_name || (!own && !account->suspect)
                     ? "Its calls passed the probe by"
                 : account->has_killed ? "A process was killed, perhaps within a call. Another "
                                         "cause is system calls without libc"
                                       : "The likely cause is system calls without libc");
    bytes_free(&who);
}

struct balancing {
    struct io_job *job;
    struct unobserved *unobserved;
    uint64_t stated, unstated[DIRECTIONS];
};

static void check_account(struct balancing *work, const struct account *account,
                          const struct account *strays, const struct stream *own)
{
    uint64_t remainder[DIRECTIONS];
    work->unobserved->is_sized |= account->is_counted;
    if (!find_remainder(account, strays, remainder))
        return;
    if (work->stated++ < NAMED_ACCOUNTS)
        state_remainder(work->job, account, own, remainder);
    for (size_t way = 0; way < DIRECTIONS; way++) {
        work->unobserved->unexplained[way] += remainder[way];
        work->unstated[way] += work->stated > NAMED_ACCOUNTS ? remainder[way] : 0;
    }
}

/* `weft record` counts for its command. A rank's is there only beside a gap. */
static void check_commands(struct balancing *work, const struct account accounts[],
                           const struct relative relatives[], const struct account *strays)
{
    const struct capture *capture = work->job->capture;
    const struct recording *recording = capture->recording;
    struct idmap roots = {0}; /* by owner */
    for (size_t i = capture->process_count; i-- > 0;)
        if (relatives[i].is_root)
            require_memory(
                idmap_put(&roots, capture->processes[i]->first->owner, (void *)&accounts[i]));
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        struct account job = {.allowed = {FOR_THE_UNTOLD / 8, FOR_FORK}};
        const struct account *root = idmap_get(&roots, stream->id);
        if (stream->job != capture->number || !stream->is_job || (root && root->is_counted))
            continue;
        job.is_counted = stream_numbers(stream, NOTE_KERNEL, job.counted, DIRECTIONS);
        job.is_exempt = recording->damage.count > 0;
        if (root)
            pass_up(root, &job, recording->size);
        check_account(work, &job, strays, NULL);
    }
    idmap_free(&roots);
}

void books_balance(struct io_job *job, struct unobserved *unobserved)
{
    const struct capture *capture = job->capture;
    struct relative *relatives = family_find(job);
    struct account *accounts = xcalloc(capture->process_count + 1, sizeof *accounts), strays = {0};
    for (size_t i = 0; i < capture->stream_count; i++)
        add_stream(&accounts[capture->streams[i].process], capture->streams[i].stream);
    /* A child began after its parent. */
    for (size_t i = capture->process_count; i-- > 0;) {
        close_account(&accounts[i], &relatives[i], capture->processes[i]);
        if (!relatives[i].is_root)
            pass_up(&accounts[i],
                    relatives[i].parent < i ? &accounts[relatives[i].parent] : &strays,
                    capture->recording->size);
    }
    if (strays.suspect_count && !strays.is_exempt)
        messages_add(
            &job->left_out,
            "the check against the kernel's count for %s that nobody waited for, such as %s",
            count_text(strays.suspect_count, "process").text, stream_name(strays.suspect).text);
    strays.is_exempt |= capture->recording->damage.count > 0;
    struct balancing work = {job, .unobserved = unobserved};
    for (size_t i = 0; i < capture->process_count; i++)
        check_account(&work, &accounts[i],
                      relatives[i].heard_children || accounts[i].forks || accounts[i].suspect_count
                          ? &strays
                          : &(struct account){0},
                      capture->processes[i]->last);
    check_commands(&work, accounts, relatives, &strays);
    if (work.stated > NAMED_ACCOUNTS)
        messages_add(&job->gaps, "it also counted %s in %s more", amounts_text(work.unstated).text,
                     count_text(work.stated - NAMED_ACCOUNTS, "process").text);
    free(accounts);
    free(relatives);
}
