#include "probe/core/srun.h"

#include "base/os/environment.h"
#include "probe/core/arena.h"
#include "probe/core/settings.h"

#include <stdio.h>
#include <strings.h>

#define OPTION "--export"

/* srun's options that take the next word as their value. */
static const char SHORT_WITH_VALUE[] = "ABCDFGJLMNSTWbcdeimnopqrtwx";
static const char LONG_WITH_VALUE[] =
    " accel-bind account acctg-freq bb bbf bcast-exclude begin chdir cluster cluster-constraint "
    "clusters comment constraint container container-id context core-spec cores-per-socket "
    "cpu-bind cpu-freq cpu_bind cpus-per-gpu cpus-per-task deadline delay-boot dependency "
    "distribution epilog error exclude export extra extra-node-info gpu-bind gpu-freq gpus "
    "gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group hint input job-name "
    "jobid licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus "
    "mpi msg-timeout network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu "
    "ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output pack-group partition "
    "prefer priority profile prolog qos relative reservation segment signal slurmd-debug "
    "sockets-per-node switches task-epilog task-prolog tasks-per-node thread-spec threads "
    "threads-per-core time time-min tmp treewidth tres-bind tres-per-task wait wckey ";

/* `*word` has the list from `start` on. Given names, srun exports those and its own variables;
 * given NONE, only the latter. */
static void extend_list(char **word, size_t start, char *const inherited[])
{
    const char *list = *word + start;
    if (strcasecmp(list, "ALL") == 0 || strncasecmp(list, "ALL,", 4) == 0)
        return;
    size_t size = strlen(*word) + sizeof ",LD_PRELOAD";
    for (size_t i = 0; i < INHERITED_VARIABLES; i++)
        size += inherited[i] ? strcspn(inherited[i], "=") + 1 : 0;
    char *extended = arena_take(size);
    if (!extended)
        return;
    char *end = stpcpy(mempcpy(extended, *word, start), "LD_PRELOAD");
    for (size_t i = 0; i < INHERITED_VARIABLES; i++)
        if (inherited[i])
            end = mempcpy(stpcpy(end, ","), inherited[i], strcspn(inherited[i], "="));
    if (*list && strcasecmp(list, "NONE") != 0 && strcasecmp(list, "NIL") != 0)
        stpcpy(stpcpy(end, ","), list);
    *word = extended;
}

/* The program's own arguments must stay as they are. So the value of an option that is not known
 * here is taken for the program, and ends the search. */
static bool takes_next_word(const char *option)
{
    if (option[1] != '-') {
        const char *letter = strpbrk(option, SHORT_WITH_VALUE);
        return letter && !letter[1];
    }
    char name[32];
    snprintf(name, sizeof name, " %s ", option + 2);
    return strstr(LONG_WITH_VALUE, name);
}

void srun_export_probe(char **arguments, char *const inherited[])
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char **entry = environment_entry(variables[i]);
        if (entry)
            extend_list(entry, strlen(variables[i]) + 1, inherited);
    }
    for (char **word = arguments + 1; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        if (strncmp(*word, OPTION "=", sizeof OPTION) == 0)
            extend_list(word, sizeof OPTION, inherited);
        else if (strcmp(*word, OPTION) == 0 && word[1])
            extend_list(++word, 0, inherited);
        else if (takes_next_word(*word) && word[1])
            word++;
    }
}
