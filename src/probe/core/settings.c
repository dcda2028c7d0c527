#include "probe/core/settings.h"

#include "base/os/environment.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/text.h"
#include "launch/process/keeper_start.h"
#include "launch/process/naming.h"
#include "launch/process/origin.h"
#include "launch/process/output_name.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "probe/core/arena.h"
#include "probe/core/warnings.h"
#include "probe/loader/libc.h"
#include "probe/loader/object.h"
#include "store/format/hash.h"
#include "store/write/placement.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    OUTPUT,
    RUN,
    STDERR,
    LEAD,
    INCLUDE,
    EXCLUDE
};

static const char *const inherited_names[INHERITED_VARIABLES] = {
    VARIABLE_OUTPUT,     VARIABLE_RUN,           VARIABLE_STDERR,      VARIABLE_LEADER,
    VARIABLE_INCLUDE,    VARIABLE_EXCLUDE,       VARIABLE_BUFFERS,     VARIABLE_SPOOL,
    VARIABLE_JOB,        VARIABLE_COUNTERS_ONLY, VARIABLE_BUDGET,      VARIABLE_CONFIG,
    VARIABLE_SKIP,       VARIABLE_MPI_ONLY,      VARIABLE_GROUP,       VARIABLE_NO_GATHER,
    VARIABLE_FRAMES,     VARIABLE_LAST,          VARIABLE_XRT_CAPTURE, VARIABLE_FORCE,
    VARIABLE_SAVE_EVERY, VARIABLE_DEBUG,         VARIABLE_TRACER,      VARIABLE_STACKS};

bool settings_can_divert(const char *entry)
{
    static const char *const names[] = {VARIABLE_OUTPUT, VARIABLE_JOB,    VARIABLE_DISABLE,
                                        VARIABLE_SKIP,   VARIABLE_CONFIG, VARIABLE_MPI_ONLY};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(entry, names[i], strlen(names[i])) == 0 && entry[strlen(names[i])] == '=')
            return true;
    return false;
}

/* The first name is the default. Negative if the variable has none of them. */
static int read_choice(const char *variable, const char *const names[])
{
    const char *text = site_value(variable);
    for (int choice = 0; names[choice]; choice++)
        if (!*text || strcasecmp(text, names[choice]) == 0)
            return choice;
    return -1;
}

static bool read_modes(struct settings *settings, struct error *error)
{
    int buffers = read_choice(VARIABLE_BUFFERS, BUFFERS_MODE_NAMES),
        stacks = read_choice(VARIABLE_STACKS, STACKS_MODE_NAMES);
    settings->buffers = buffers;
    settings->stacks = stacks;
    return (buffers >= 0 ||
            fail(error, VARIABLE_BUFFERS " takes auto, synced, scan or none, not \"%s\"",
                 site_value(VARIABLE_BUFFERS))) &&
           (stacks >= 0 || fail(error, VARIABLE_STACKS " takes sampled, all or off, not \"%s\"",
                                site_value(VARIABLE_STACKS)));
}

static bool read_window(struct settings *settings, struct error *error)
{
    const char *frames = site_value(VARIABLE_FRAMES), *last = site_value(VARIABLE_LAST);
    settings->frames.end = strcasecmp(frames, "none") == 0 ? 0 : UINT64_MAX;
    settings->chooses_frames = *frames || *last;
    if (*frames && settings->frames.end && !parse_window(frames, &settings->frames))
        return fail(error, VARIABLE_FRAMES " takes A-B or none, not \"%s\"", frames);
    if (*last && (!parse_count(last, &settings->last) || !settings->last || *frames))
        return fail(error, VARIABLE_LAST " takes a number from 1 up, and no " VARIABLE_FRAMES
                                         " beside it");
    return site_flag(VARIABLE_XRT_CAPTURE, &settings->ignores_xrt_settings, error);
}

static bool read_trace_limits(struct settings *settings, struct error *error)
{
    const char *size = site_value(VARIABLE_BUDGET);
    if (!site_flag(VARIABLE_COUNTERS_ONLY, &settings->counts_only, error))
        return false;
    if (settings->counts_only && !*site_value(VARIABLE_STACKS))
        settings->stacks = STACKS_OFF;
    settings->counts_only |= settings->last && !*size; /* the file must not grow without end */
    return !*size || parse_size(size, &settings->budget) ||
           fail(error, VARIABLE_BUDGET " takes a size such as 500M, not \"%s\"", size);
}

/* The value is copied, because some programs write their title over their environment. NULL for
 * lack of memory. */
static const char *pass_on(struct settings *settings, size_t which, const char *value)
{
    const char *name = inherited_names[which];
    char *entry = arena_take(strlen(name) + strlen(value) + 2), **own = environment_entry(name);
    if (!entry)
        return NULL;
    char *copy = memcpy(stpcpy(stpcpy(entry, name), "="), value, strlen(value) + 1);
    settings->inherited[which] = entry;
    /* A child must mean the same file, run and leader, even one that `system` starts. */
    if (own && which <= LEAD)
        *own = entry;
    return copy;
}

/* A pattern stays one, so that each program of a script gets a name of its own. */
static bool pass_on_output(struct settings *settings, const char *pattern)
{
    static char text[2 * PATH_MAX], folder[PATH_MAX];
    if (!pattern)
        output_name_escape(settings->destination.path, text, sizeof text);
    else if (*pattern == '/' || !getcwd(folder, sizeof folder))
        text[0] = 0;
    else
        output_name_escape(strncat(folder, "/", sizeof folder - strlen(folder) - 1), text,
                           sizeof text);
    strncat(text, pattern ? pattern : "", sizeof text - strlen(text) - 1);
    return pass_on(settings, OUTPUT, text);
}

static bool pass_on_numbers(struct settings *settings, size_t which, const uint64_t numbers[2])
{
    char text[2 * VARIABLE_NUMBER_SIZE + 1];
    variable_write(text, numbers, 2);
    return pass_on(settings, which, text);
}

static uint64_t hash_of_path(const struct destination *destination)
{
    return checksum_of(destination->path, strlen(destination->path));
}

void settings_pass_on_leader(struct settings *settings, const char *leader_text)
{
    pass_on_numbers(settings, STDERR, warnings_stderr());
    pass_on_output(settings, NULL);
    pass_on(settings, LEAD, leader_text);
}

static bool prepare_inheritance(struct settings *settings, struct error *error)
{
    const char *values[INHERITED_VARIABLES], *output = site_value(VARIABLE_OUTPUT);
    for (size_t i = LEAD; i < INHERITED_VARIABLES; i++) {
        const char *own = environment_value(inherited_names[i]);
        values[i] = *own ? pass_on(settings, i, own) : site_value(inherited_names[i]);
        if (!values[i])
            return fail(error, "out of memory");
    }
    settings->include = values[INCLUDE];
    settings->exclude = values[EXCLUDE];
    bool is_left_to_children = as_darshan_output(&settings->darshan) ||
                               (!*output && (settings->is_skipped || settings->waits_for_mpi));
    bool is_renamed = *settings->notice.text || is_partial_log(settings->destination.path);
    bool is_resolved = !*output || (is_renamed && !strchr(output, '%'));
    bool passes_run = settings->run && !settings->is_skipped && !settings->waits_for_mpi;
    return ((is_left_to_children || pass_on_output(settings, is_resolved ? NULL : output)) &&
            pass_on_numbers(settings, STDERR, warnings_stderr()) &&
            (!passes_run ||
             pass_on_numbers(settings, RUN,
                             (uint64_t[]){settings->run, hash_of_path(&settings->destination)}))) ||
           fail(error, "out of memory");
}

/* Only the node that began a file appends to it, since appends from several can overwrite one
 * another on a network file system. */
static void join_run(struct settings *settings)
{
    struct destination *destination = &settings->destination;
    uint64_t inherited[2];
    struct existing_file existing = existing_file_at(destination->path);
    if ((existing.kind == EXISTING_OTHER || existing.kind == EXISTING_EMPTY) &&
        placement_avoid(destination, NULL, true, &settings->notice))
        existing = existing_file_at(destination->path);
    destination->is_aside = is_from_other_node(&existing);
    destination->place.site = node_key();
    settings->begins_run =
        !variable_read(VARIABLE_RUN, inherited, 2) || inherited[1] != hash_of_path(destination);
    settings->run = settings->begins_run ? random_id() : inherited[0];
    if (!settings->begins_run)
        settings->notice.text[0] = 0;
}

static void join_rank(struct settings *settings)
{
    struct destination *destination = &settings->destination;
    settings->leader = rank_leader_follow(destination, &settings->launch);
    settings->job_date = settings->leader ? destination->place.date : 0;
    if (!settings->leader)
        warnings_adopt_stderr();
    debug(DEBUG_LAUNCH, "this process %s rank %u", settings->leader ? "joins" : "is the first of",
          settings->launch.rank);
}

static bool find_destination(struct settings *settings, struct error *error)
{
    struct destination *destination = &settings->destination;
    const char *output = as_darshan_output(&settings->darshan) ?: site_value(VARIABLE_OUTPUT);
    uint64_t job[JOB_FIELDS];
    bool has_job = settings->is_under_weft = variable_read(VARIABLE_JOB, job, JOB_FIELDS);
    if (!destination_init(destination, *output ? output : "%c.weft", program_invocation_name,
                          job[JOB_OWNER], error))
        return false;
    destination->claim = (uint32_t)job[JOB_CLAIM];
    destination->holder =
        (struct holder){(int32_t)job[JOB_HOLDER_PID], (int32_t)job[JOB_HOLDER_FD]};
    settings->job_date = job[JOB_DATE];
    /* A step of one task, or what came to another node by ssh, has nobody there to sweep for it. */
    if (!settings->launch.key && has_job &&
        (job[JOB_NODE] != node_key() || (!job[JOB_OWNER] && job[JOB_STEP] != launch_step_key())))
        settings->launch = (struct launch){launch_step_key(), .size = 1, .local_size = 1};
    if (settings->launch.key) {
        join_rank(settings);
        return true;
    }
    /* Beside its ranks a launcher starts helpers, such as ssh. */
    settings->waits_for_mpi |= has_job && !job[JOB_OWNER];
    if (settings->waits_for_mpi)
        debug(DEBUG_PROBE, "%s is recorded only if it calls MPI_Init", program_invocation_name);
    if (!job[JOB_OWNER])
        join_run(settings);
    return true;
}

/* A site may load the probe through a link, as libdarshan.so. */
static void find_folder(struct settings *settings)
{
    static char path[PATH_MAX];
    settings->library = own_link_map()->l_name;
    snprintf(path, sizeof path, "%s", settings->library);
    int fd = strncmp(basename(path), "libweft", 7) == 0 ? -1 : raw_open(path, O_PATH);
    if (fd >= 0) {
        read_kernel_name(fd, path);
        raw_close(fd);
    }
    *basename(path) = 0;
    settings->folder = path;
}

static bool read_mpi_only(struct settings *settings, struct error *error)
{
    const struct darshan_setup *darshan = &settings->darshan;
    bool is_read = site_flag(VARIABLE_MPI_ONLY, &settings->waits_for_mpi, error);
    if (darshan->rules && !*environment_value(VARIABLE_MPI_ONLY))
        settings->waits_for_mpi = !darshan->records_without_mpi;
    return is_read;
}

/* What a log cannot hold is not recorded. */
static void record_for_log(struct settings *settings)
{
    settings->counts_only |= (settings->disabled_modules & DARSHAN_TRACES) == DARSHAN_TRACES;
    settings->stacks = STACKS_OFF;
    settings->frames.end = 0;
    settings->chooses_frames = true;
    settings->log_surroundings = remember_surroundings();
}

/* Once all other settings have been read. */
static void apply_darshans(struct settings *settings)
{
    const struct darshan_setup *setup = &settings->darshan;
    settings->disabled_modules = darshan_excludes_rank(setup, settings->launch.rank)
                                     ? ALL_DARSHAN_MODULES
                                     : darshan_disabled_modules(setup);
    if (is_partial_log(settings->destination.path))
        record_for_log(settings);
    bool is_first = settings->launch.key ? settings->launch.rank == 0 && !settings->leader
                                         : !*environment_value(VARIABLE_RUN);
    if (is_first && !*settings->notice.text)
        settings->notice = setup->remarks;
}

bool settings_read(struct settings *settings, struct error *error)
{
    bool is_disabled;
    warnings_inherit_stderr();
    launch_read(&settings->launch);
    error->text[0] = 0;
    if ((parse_flag(environment_value(VARIABLE_DISABLE), &is_disabled) && is_disabled) ||
        !site_load(error) || !site_flag(VARIABLE_DISABLE, &is_disabled, error) || is_disabled) {
        debug(DEBUG_PROBE, "%s is not recorded: %s", program_invocation_name,
              *error->text ? error->text : VARIABLE_DISABLE " is set");
        return false;
    }
    if (!libc_is_glibc())
        return *environment_value(VARIABLE_JOB)
                   ? false /* the recording says so */
                   : fail(error, "%s is not linked with glibc", program_invocation_name);
    if (!own_link_map())
        return fail(error, "the probe cannot find its own file");
    as_darshan_read(&settings->darshan);
    if (settings->darshan.is_disabled) {
        debug(DEBUG_PROBE, "%s is not recorded: DARSHAN_DISABLE is set", program_invocation_name);
        return false;
    }
    find_folder(settings);
    settings->user = geteuid();
    settings->is_traced = *environment_value(VARIABLE_TRACER);
    char script[16] = ""; /* the kernel names a process after its script, not the interpreter */
    KERNEL(prctl, PR_GET_NAME, (uintptr_t)script);
    settings->is_skipped = is_launcher(program_invocation_name) || is_launcher(script) ||
                           site_skips(program_invocation_name) || site_skips(script) ||
                           darshan_excludes_program(&settings->darshan, program_invocation_name);
    if (settings->is_skipped)
        debug(DEBUG_PROBE, "%s is not recorded: it is a launcher, or a setting leaves it out",
              program_invocation_name);
    bool is_read = read_mpi_only(settings, error) &&
                   site_flag(VARIABLE_NO_GATHER, &settings->stays_apart, error) &&
                   site_flag(VARIABLE_FORCE, &(bool){0}, error) &&
                   keeper_read_interval(&(uint64_t){0}, error) &&
                   find_destination(settings, error) && read_modes(settings, error) &&
                   read_window(settings, error) && read_trace_limits(settings, error) &&
                   prepare_inheritance(settings, error);
    if (is_read)
        apply_darshans(settings);
    return is_read;
}
