#include "probe/srun.h"

#include "base/environment.h"
#include "base/program.h"
#include "probe/arena.h"
#include "probe/core.h"

#include <strings.h>

#define OPTION "--export"

/* `*word` has the list from `start` on. Given names, srun exports those and its own variables;
 * given NONE, only the latter. */
static void extend_list(char **word, size_t start)
{
    char *const *inherited = probe_settings()->inherited;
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

/* The program's own arguments must stay as they are, so in doubt a word is taken for the program.
 */
static bool may_be_program(char *const *word)
{
    bool may_be_value = word[-1][0] == '-' && !strchr(word[-1], '=');
    return strcmp(*word, "--") == 0 ||
           (**word != '-' && (!may_be_value || strchr(*word, '/') || program_is_on_path(*word)));
}

void srun_export_probe(char **arguments)
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        char **entry = environment_entry(variables[i]);
        if (entry)
            extend_list(entry, strlen(variables[i]) + 1);
    }
    for (char **word = arguments + 1; *word; word++) {
        if (strcmp(word[-1], OPTION) == 0)
            extend_list(word, 0);
        else if (strncmp(*word, OPTION "=", sizeof OPTION) == 0)
            extend_list(word, sizeof OPTION);
        else if (may_be_program(word))
            return;
    }
}
