#include "cli/replay/storage.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "cli/replay/storage_results.h"
#include "replay/storage/janitor.h"
#include "replay/storage/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#define BUFFER_PREFIX "buffer="

enum {
    SMALLEST_BUFFER = 2,
};

static bool read_change(const char *change, struct what_if *what_if)
{
    if (strcasecmp(change, "no-sync") == 0)
        return what_if->drops_syncs = true;
    if (strcasecmp(change, "keep-open") == 0)
        return what_if->keeps_open = true;
    return strncasecmp(change, BUFFER_PREFIX, strlen(BUFFER_PREFIX)) == 0 &&
           parse_size(change + strlen(BUFFER_PREFIX), &what_if->buffer_size) &&
           what_if->buffer_size >= SMALLEST_BUFFER && what_if->buffer_size <= LARGEST_TRANSFER;
}

static bool read_what_if(const char *text, struct what_if *what_if, struct error *error)
{
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy, *change; ok && (change = strsep(&rest, ","));)
        ok = read_change(change + strspn(change, " "), what_if);
    free(copy);
    return ok ||
           fail(error, "--what-if takes no-sync, keep-open, or buffer=SIZE up to %s, not \"%s\"",
                size_text(LARGEST_TRANSFER).text, text);
}

static bool read_request(const struct arguments *arguments, struct storage_request *request,
                         struct error *error)
{
    static const char *const paces[] = {"fast", "recorded", NULL};
    const char *const *values = arguments->values;
    size_t pace = 0;
    *request = (struct storage_request){
        values[REPLAY_STORAGE], .iterations = 1, .keeps_files = values[REPLAY_KEEP],
        .is_warm = values[REPLAY_WARM], .logs_calls = values[REPLAY_OUTPUT]};
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == REPLAY_WHAT_IF &&
            !read_what_if(arguments->given[i].value, &request->what_if, error))
            return false;
    bool ok = option_choice(arguments, REPLAY_PACE, paces, &pace, error) &&
              option_iterations(arguments, REPLAY_ITERATIONS, &request->iterations, error);
    request->keeps_pace = pace == 1;
    return ok;
}

static bool open_job(struct input *input, const struct arguments *arguments, struct io_job *job,
                     struct error *error)
{
    size_t count = input_job_count(input);
    uint64_t number = 0;
    if (!option_count(arguments, REPLAY_JOB, &number, error))
        return false;
    if (count == 0)
        return fail(error, "%s: it has no storage calls to replay", input->paths[0]);
    if (number >= count || (count > 1 && !arguments->values[REPLAY_JOB]))
        return fail(
            error,
            "the input has %s; give --job a number from 0 to %zu, as `weft dump jobs` lists them",
            count_text(count, "job").text, count - 1);
    return input_open_job(input, number, job) ||
           fail(error, "%s: the job cannot be read", input->paths[0]);
}

static bool require_calls(const struct storage_replay *replay, const struct io_job *job,
                          struct error *error)
{
    return figures_total(replay->recorded).calls > 0 ||
           fail(error, "%s: %s", job->source,
                job->is_narrowed ? "the filters leave no call on a file to replay"
                : job->capture   ? "its trace has no call on a file to replay"
                                 : "this log has no trace to replay; Darshan adds one with "
                                   "DXT_ENABLE_IO_TRACE=1");
}

/* The output is opened first, so that no replay runs in vain. */
static bool run_and_record(struct storage_replay *replay, const struct io_job *job,
                           const char *path, struct error *error)
{
    struct output output = {0};
    bool writes = path && replay->hosts.own == 0;
    if (!hosts_agree(&replay->hosts,
                     !writes || output_open(&output, path, FILE_RECORDING, 0600, error), error))
        return false;
    bool ok = storage_replay_run(replay, error);
    if (ok && path)
        storage_replay_write(replay, job, output.stream);
    return writes ? output_finish(&output, ok, error) : ok;
}

static int replay_job(struct input *input, struct io_job *job, struct storage_replay *replay,
                      const char *output, enum format format)
{
    struct error error;
    bool speaks = replay->hosts.own == 0;
    bool ok = storage_replay_plan(replay, job, &error) && require_calls(replay, job, &error);
    if (ok && speaks)
        complain("the replay needs %s in %s", size_text(replay->plan.bytes_needed).text,
                 replay->request.place);
    ok = ok && run_and_record(replay, job, output, &error);
    input_survey_storage(input, &(struct storage_visitor){.needs_no_sums = true});
    if (speaks && ok)
        print_storage_replay(input, job, replay, format);
    else if (speaks)
        input_warn_of_flaws(input);
    int status = !ok ? speaks ? give_up(&error) : EXIT_NOT_DONE
                 : speaks && replay->outcome.difference_count ? EXIT_ANSWER_IS_NO
                                                              : EXIT_FINE;
    storage_replay_free(replay);
    return status;
}

/* Only host 0 prints, and the others wait for that, since a launcher ends all once one fails. */
int replay_storage(const struct arguments *arguments)
{
    struct storage_replay replay = {0};
    struct error error;
    struct input input;
    struct io_job job;
    enum format format;
    char output[PATH_MAX];
    if (!option_result_format(arguments, REPLAY_FORMAT, &format, &error) ||
        !read_request(arguments, &replay.request, &error) ||
        !replay_claim_recording(arguments->values[REPLAY_OUTPUT], output, &error) ||
        !(replay.doomed = janitor_start(replay.request.place, &error)) ||
        !hosts_join(&replay.hosts, &error))
        return give_up(&error);
    bool is_open = input_open(&input, arguments, arguments->operands, SURVEY_QUICK, &error),
         has_job = is_open && open_job(&input, arguments, &job, &error);
    int status = EXIT_NOT_DONE;
    if (hosts_agree(&replay.hosts, has_job, &error))
        status =
            replay_job(&input, &job, &replay, replay.request.logs_calls ? output : NULL, format);
    else if (replay.hosts.own == 0)
        give_up(&error);
    if (has_job)
        input_close_job(&input, &job);
    fflush(stdout);
    hosts_agree(&replay.hosts, true, &error);
    hosts_leave(&replay.hosts);
    return is_open ? input_close(&input, status) : status;
}
