#include "probe/core/leave_log.h"

#include "launch/process/naming.h"
#include "launch/process/partial_log.h"
#include "probe/core/core.h"
#include "probe/core/run_weft.h"
#include "probe/core/warnings.h"

void leave_log(void)
{
    const struct settings *settings = probe_settings();
    const char *path = settings->destination.path;
    const struct surroundings *first = settings->log_surroundings;
    if (!first || settings->is_under_weft ||
        !(settings->launch.key
              ? settings->leader == getpid() && recording_may_be_whole(&settings->destination)
              : partial_log_is_own(path) || !probe_has_first_parent()))
        return;
    char *words[] = {FINISH_LOG_PROGRAM, (char *)path,
                     settings->darshan.rules ? "--as-darshan" : NULL, NULL};
    if (!run_weft(&(struct weft_run){words, first->variables, first->folder, true}))
        probe_say("no Darshan log was written; `weft convert` makes one of %s", path);
}
