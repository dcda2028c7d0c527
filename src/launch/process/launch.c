#include "launch/process/launch.h"

#include "base/os/environment.h"
#include "base/os/process.h"
#include "base/os/say.h"
#include "launch/process/variables.h"
#include "store/format/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAMES = 6,
    MOST_ANCESTORS = 16,
    PROCESS_TEXT_SIZE = 1024,
};

#define SLURM_STEP "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"

static bool is_in_step(void)
{
    return *environment_value("SLURM_STEP_ID") && strlen(environment_value("SLURM_STEP_ID")) < 10;
}

/* A batch script has the variables of a rank 0, and a shell on one node is no parallel job. */
static bool is_slurm_step(const struct launch *launch)
{
    return launch->size != 1 && (*environment_value("SLURM_STEP_ID")
                                     ? is_in_step()
                                     : strcmp(environment_value("ENVIRONMENT"), "BATCH") != 0);
}

/* The job's script is task 1. */
static bool is_pbs_task(const struct launch *launch)
{
    return launch->rank > 0 || strcmp(environment_value("PBS_TASKNUM"), "1") != 0;
}

static bool has_size(const struct launch *launch)
{
    return launch->size > 0;
}

static bool is_torchrun(const struct launch *launch)
{
    return has_size(launch) && *environment_value("TORCHELASTIC_RUN_ID");
}

#define TORCH_RUN "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"

/* One launcher may run within another, so the innermost come first. Scripts often copy a launcher's
 * numbers to RANK and WORLD_SIZE, so without torchrun's own variable those come last. */
static const struct launcher {
    const char *rank, *size, *local_size;
    const char *identity[NAMES];
    bool (*applies)(const struct launch *launch);
    bool repeats_identity; /* from one launch to the next */
} launchers[] = {
    // clang-format off
    {"WEFT_RANK", "WEFT_RANKS", "", {"WEFT_LAUNCH"}, NULL, false},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}, NULL, false},
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", {TORCH_RUN}, is_torchrun, true},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {SLURM_STEP, "PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}, NULL, false},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "", {"PMIX_NAMESPACE"}, NULL, false},
    {"PALS_RANKID", "", "PALS_LOCAL_SIZE", {"PALS_APID"}, NULL, false},
    {"ALPS_APP_PE", "", "", {"ALPS_APP_ID"}, NULL, false},
    {"SLURM_PROCID", "SLURM_NTASKS", "", {SLURM_STEP}, is_slurm_step, false},
    {"PBS_VNODENUM", "PBS_NP", "", {"PBS_JOBID"}, is_pbs_task, true},
    {"PBS_NODENUM", "", "", {"PBS_JOBID"}, is_pbs_task, true},
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", {TORCH_RUN}, has_size, true},
    // clang-format on
};

static bool read_number(const char *name, uint32_t *number)
{
    uint64_t value;
    bool is_read = *name && parse_count(environment_value(name), &value) && value <= INT32_MAX;
    *number = is_read ? (uint32_t)value : 0;
    return is_read;
}

static uint64_t mix(uint64_t key, const char *text)
{
    return checksum_of((uint64_t[]){key, checksum_of(text, strlen(text))}, 2 * sizeof key);
}

/* MPICH's mpiexec puts no id in the environment. Its proxy on each node, an ancestor of the ranks,
 * has mpiexec's address and the number of the process group as arguments. */
static uint64_t identity_of_hydra(uint64_t *proxy)
{
    char text[PROCESS_TEXT_SIZE];
    pid_t pid = getppid();
    for (int depth = 0; pid > 1 && depth < MOST_ANCESTORS; depth++, pid = process_parent(pid)) {
        uint64_t key = 0;
        size_t size = process_read(pid, "cmdline", text, sizeof text);
        for (const char *word = text, *next; (next = word + strlen(word) + 1) < text + size;
             word = next)
            if (strcmp(word, "--control-port") == 0 || (key && strcmp(word, "--pgid") == 0))
                key = mix(key, next);
        *proxy = (uint64_t)pid;
        if (key)
            return key;
    }
    *proxy = 0;
    return 0;
}

static void find_key(const struct launcher *launcher, struct launch *launch)
{
    bool is_hydra =
        strcmp(launcher->rank, "PMI_RANK") == 0 && *environment_value("MPI_LOCALRANKID");
    uint64_t hydra = is_hydra ? identity_of_hydra(&launch->daemon) : 0,
             key = mix(hydra + launch->size, launcher->rank);
    bool has_id = hydra;
    for (size_t i = 0; !hydra && i < NAMES && launcher->identity[i]; i++) {
        key = mix(key, environment_value(launcher->identity[i]));
        has_id |= *environment_value(launcher->identity[i]) != 0;
    }
    launch->key = mix(key, launch_job_id()) | 1;
    launch->is_unique = has_id && !launcher->repeats_identity;
}

/* Slurm lists the tasks of a step's nodes as in "2(x3),1". */
static uint32_t local_size_in_step(const struct launch *launch)
{
    uint32_t size, rank, node;
    if (!read_number("SLURM_STEP_NUM_TASKS", &size) || size != launch->size ||
        !read_number("SLURM_PROCID", &rank) || rank != launch->rank ||
        !read_number("SLURM_NODEID", &node))
        return 0;
    for (char *rest = (char *)environment_value("SLURM_STEP_TASKS_PER_NODE");;) {
        uint64_t tasks = strtoull(rest, &rest, 10),
                 nodes = strncmp(rest, "(x", 2) == 0 ? strtoull(rest + 2, &rest, 10) : 1;
        if (node < nodes)
            return (uint32_t)min_u64(tasks, size);
        node -= (uint32_t)nodes;
        if (!(rest = strchr(rest, ',')))
            return 0;
        rest++;
    }
}

void launch_read(struct launch *launch)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const struct launcher *launcher = &launchers[i];
        *launch = (struct launch){0};
        if (!read_number(launcher->rank, &launch->rank))
            continue;
        read_number(launcher->size, &launch->size);
        if (launcher->applies && !launcher->applies(launch))
            continue;
        find_key(launcher, launch);
        if (!read_number(launcher->local_size, &launch->local_size))
            launch->local_size = local_size_in_step(launch);
        debug(DEBUG_LAUNCH, "by %s this is rank %u of %u, with %u on its node", launcher->rank,
              launch->rank, launch->size, launch->local_size);
        return;
    }
    *launch = (struct launch){0};
}

uint64_t launch_step_key(void)
{
    static const char *const names[] = {SLURM_STEP};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        key = mix(key, environment_value(names[i]));
    return key | 1;
}

const char *launch_job_id(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                        "TORCHELASTIC_RUN_ID"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *id = environment_value(names[i]);
        if (*id && strcmp(id, "none") != 0)
            return id;
    }
    return "";
}

/* Another launcher that runs within a job may hand the variables of its own node to all its ranks.
 */
const char *launch_node(void)
{
    static const char *const others[] = {"MPI_LOCALRANKID", "OMPI_COMM_WORLD_RANK", "PALS_RANKID"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (*environment_value(others[i]))
            return "";
    return is_in_step() ? environment_value("SLURMD_NODENAME") : "";
}

/* PBS numbers the tasks of an array as in 1234[5].server, and LSF gives them one id. */
struct short_text launch_job_family(void)
{
    static const char *const names[] = {"SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID", "PBS_JOBID",
                                        "LSB_JOBID", "FLUX_JOB_ID"};
    struct short_text family = {""};
    for (size_t i = 0; !*family.text && i < COUNT_OF(names); i++) {
        const char *id = environment_value(names[i]);
        snprintf(family.text, sizeof family.text, "%.*s", (int)strcspn(id, "["), id);
    }
    /* What `weft record -- mpiexec` starts is one job, even if it spawns further launches. */
    uint64_t job[JOB_FIELDS];
    if (!*family.text && variable_read(VARIABLE_JOB, job, JOB_FIELDS) && !job[JOB_OWNER])
        snprintf(family.text, sizeof family.text, "%" PRIu64, job[JOB_DATE]);
    return family;
}

uint64_t launch_job_date(void)
{
    uint64_t date;
    return parse_count(environment_value("SLURM_JOB_START_TIME"), &date) ? date : 0;
}

uint64_t launch_job_deadline(void)
{
    uint64_t date;
    return parse_count(environment_value("SLURM_JOB_END_TIME"), &date) ? date : 0;
}

bool launch_is_slurm_task(void)
{
    uint32_t task;
    char parent[32];
    return read_number("SLURM_TASK_PID", &task) && task == (uint32_t)getpid() &&
           process_read(getppid(), "comm", parent, sizeof parent) &&
           strcmp(parent, "slurmstepd\n") == 0;
}

int launch_lifeline(void)
{
    uint32_t fd;
    return read_number("PMI_FD", &fd) ? (int)fd : -1;
}

bool is_launcher(const char *program)
{
    static const char *const names[] = {
        "mpiexec", "mpirun", "hydra_pmi_proxy", "hydra_bstrap_proxy",
        "orterun", "orted",  "prterun",         "prted",
        "srun",    "aprun",  "jsrun",           "pbsdsh",
        "torchrun"};
    const char *name = basename(program);
    size_t length = strcspn(name, "."); /* Debian has mpiexec.mpich */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}
