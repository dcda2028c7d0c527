#include "base/app/alloc.h"
#include "cli/common/input.h"
#include "formats/json.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/supervise/sweep.h"
#include "storage/record/journal.h"
#include "store/write/append.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DISCARD,
    FORMAT
};

/* What became of the spools of one recording. */
struct recovery {
    char *path;
    uint64_t finished, running, failed, discarded;
};

struct recoveries {
    struct recovery *items;
    size_t count;
    bool discards, has_failure;
};

static struct recovery *recovery_of(struct recoveries *all, const char *path)
{
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->items[i].path, path) == 0)
            return &all->items[i];
    struct recovery *recovery = APPEND(all->items, all->count);
    recovery->path = xstrdup(path);
    return recovery;
}

static void count_spool(const struct sweep_result *result, void *context)
{
    struct recoveries *all = context;
    const struct destination *destination = &result->header.destination;
    struct recovery unreadable = {0};
    struct recovery *recovery =
        result->header.stream ? recovery_of(all, destination->path) : &unreadable;
    recovery->finished += result->outcome == SWEEP_FINISHED;
    recovery->running += result->outcome == SWEEP_RUNNING;
    if (result->outcome != SWEEP_FAILED)
        return;
    bool is_orphan = result->header.stream && destination_is_gone(destination);
    if (is_orphan && all->discards && unlink(result->spool) == 0) {
        if (destination->place.launch)
            destination_discard(destination);
        recovery->discarded++;
        return;
    }
    recovery->failed++;
    all->has_failure = true;
    if (is_orphan)
        complain("%s: its recording, %s, was moved or replaced; put that back, or use --discard",
                 result->spool, destination->path);
    else
        complain("%s", result->error.text);
}

static void print_text(const struct recoveries *all)
{
    for (const struct recovery *item = all->items; item < all->items + all->count; item++) {
        if (item->finished)
            print_line("Recovered", "%s, from %s", item->path,
                       count_text(item->finished, "spool").text);
        if (item->running)
            print_line("Running", "%s is still being recorded", item->path);
        if (item->discarded)
            print_line("Discarded", "%s of %s", count_text(item->discarded, "spool").text,
                       item->path);
    }
    if (all->count == 0 && !all->has_failure)
        puts("Nothing to recover.");
}

static void print_json(const struct recoveries *all)
{
    json_begin_array(NULL);
    for (const struct recovery *item = all->items; item < all->items + all->count; item++) {
        json_begin_object(NULL);
        json_text("recording", item->path);
        json_count("recovered", item->finished);
        json_count("running", item->running);
        json_count("failed", item->failed);
        json_count("discarded", item->discarded);
        json_end_object();
    }
    json_end_array();
}

static void sweep_path(struct recoveries *all, const char *path)
{
    struct error error;
    if (!sweep(path, &(struct sweeper){0, journal_flush, count_spool, .context = all}, &error)) {
        complain("%s", error.text);
        all->has_failure = true;
    }
}

static int run_recover(const struct arguments *arguments)
{
    struct error error;
    enum format format;
    if (!option_result_format(arguments, FORMAT, &format, &error) || !site_load(&error))
        return give_up(&error);
    struct recoveries all = {.discards = arguments->values[DISCARD]};
    for (char **path = arguments->operands; *path; path++)
        sweep_path(&all, *path);
    char folder[PATH_MAX];
    for (size_t choice = 0; arguments->operand_count == 0 && spool_folder(choice, folder); choice++)
        if (access(folder, F_OK) == 0)
            sweep_path(&all, folder);

    (format == FORMAT_JSON ? print_json : print_text)(&all);
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].path);
    free(all.items);
    return all.has_failure ? EXIT_NOT_DONE : EXIT_FINE;
}

const struct command recover_command = {
    .name = "recover",
    .usage = "[SPOOL...]",
    .summary = "Completes recordings whose `weft record` was killed too, or that had none.\n"
               "Run it on the node where the program ran. SPOOL is a folder or one file; by\n"
               "default, WEFT_SPOOL or else this user's folders in /dev/shm and /tmp.",
    .example = "weft recover",
    .options =
        {
            [DISCARD] = {"discard", 0, NULL, "remove spools whose recording is gone", NULL},
            [FORMAT] = RESULT_FORMAT_OPTION,
        },
    .run = run_recover,
};
