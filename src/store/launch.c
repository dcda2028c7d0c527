#include "store/launch.h"

#include "base/environment.h"
#include "base/rawio.h"
#include "base/text.h"
#include "store/hash.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NAMES = 6,
    MOST_ANCESTORS = 16,
};

#define SLURM_STEP "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"

/* A batch script has the variables of a rank 0, and a shell on one node is no parallel job. */
static bool is_slurm_step(const struct launch *launch)
{
    return launch->size != 1 && (*environment_value("SLURM_STEP_ID")
                                     ? strlen(environment_value("SLURM_STEP_ID")) < 10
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

/* One launcher may run within another, so the innermost come first. */
static const struct launcher {
    const char *rank, *size, *local_size;
    const char *identity[NAMES];
    bool (*applies)(const struct launch *launch);
} launchers[] = {
    // clang-format off
    {"WEFT_RANK", "WEFT_RANKS", "", {"WEFT_LAUNCH"}, NULL},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}, NULL},
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"}, has_size},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {SLURM_STEP, "PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}, NULL},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "", {"PMIX_NAMESPACE"}, NULL},
    {"PALS_RANKID", "", "", {"PALS_APID"}, NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", "", {SLURM_STEP}, is_slurm_step},
    {"PBS_VNODENUM", "PBS_NP", "", {"PBS_JOBID"}, is_pbs_task},
    {"PBS_NODENUM", "", "", {"PBS_JOBID"}, is_pbs_task},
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

static size_t read_about_process(long pid, const char *part, char text[1024])
{
    snprintf(text, 1024, "/proc/%ld/%s", pid, part);
    int fd = raw_open(text, O_RDONLY);
    ssize_t size = fd < 0 ? 0 : raw_read_at(fd, text, 1023, 0);
    if (fd >= 0)
        raw_close(fd);
    text[size > 0 ? size : 0] = 0;
    return size > 0 ? (size_t)size : 0;
}

/* MPICH's mpiexec puts no id in the environment. Its proxy on each node, an ancestor of the ranks,
 * has mpiexec's address and the number of the process group as arguments. */
static uint64_t identity_of_hydra(void)
{
    char text[1024];
    long pid = getppid();
    for (int depth = 0; pid > 1 && depth < MOST_ANCESTORS; depth++) {
        uint64_t key = 0;
        size_t size = read_about_process(pid, "cmdline", text);
        for (const char *word = text, *next; (next = word + strlen(word) + 1) < text + size;
             word = next)
            if (strcmp(word, "--control-port") == 0 || (key && strcmp(word, "--pgid") == 0))
                key = mix(key, next);
        if (key)
            return key;
        read_about_process(pid, "stat", text);
        const char *after_name = strrchr(text, ')');
        pid = after_name && strlen(after_name) > 4 ? strtol(after_name + 4, NULL, 10) : 0;
    }
    return 0;
}

static uint64_t key_of(const struct launcher *launcher, uint32_t size)
{
    bool is_hydra =
        strcmp(launcher->rank, "PMI_RANK") == 0 && *environment_value("MPI_LOCALRANKID");
    uint64_t hydra = is_hydra ? identity_of_hydra() : 0, key = mix(hydra + size, launcher->rank);
    for (size_t i = 0; !hydra && i < NAMES && launcher->identity[i]; i++)
        key = mix(key, environment_value(launcher->identity[i]));
    return mix(key, launch_job_id()) | 1;
}

void launch_read(struct launch *launch)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const struct launcher *launcher = &launchers[i];
        uint32_t local_size, commands;
        if (!read_number(launcher->rank, &launch->rank))
            continue;
        read_number(launcher->size, &launch->size);
        if (launcher->applies && !launcher->applies(launch))
            continue;
        launch->key = key_of(launcher, launch->size);
        launch->is_on_one_node =
            read_number(launcher->local_size, &local_size) && local_size == launch->size;
        launch->has_several_commands = read_number("OMPI_NUM_APP_CTX", &commands) && commands > 1;
        return;
    }
    *launch = (struct launch){0};
}

const char *launch_job_id(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                        "TORCHELASTIC_RUN_ID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *id = environment_value(names[i]);
        if (*id && strcmp(id, "none") != 0)
            return id;
    }
    return "";
}

/* A launcher that runs within a batch script hands the script's node to all its ranks. */
const char *launch_node(void)
{
    return *environment_value("SLURM_STEP_ID") ? environment_value("SLURMD_NODENAME") : "";
}

uint64_t launch_job_date(void)
{
    uint64_t date;
    return parse_count(environment_value("SLURM_JOB_START_TIME"), &date) ? date : 0;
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
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}
