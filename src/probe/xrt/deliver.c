#include "probe/xrt/deliver.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "probe/core/core.h"
#include "probe/core/run_weft.h"
#include "probe/xrt/library.h"
#include "probe/xrt/log.h"

#include <stdio.h>
#include <unistd.h>

void xrt_deliver_capture(void)
{
    if (!xrt || !*xrt->request.folder || !log_has_frames())
        return;
    const struct destination *destination = &probe_settings()->destination;
    struct file_name recording = destination_working_name(destination);
    if (KERNEL(faccessat, AT_FDCWD, (uintptr_t)recording.path, F_OK) != 0)
        snprintf(recording.path, sizeof recording.path, "%s", destination->path);
    char process[32];
    snprintf(process, sizeof process, "--process=%d", getpid());
    char *command[] = {"weft",         "convert", "--to=xrt",
                       process,        "-o",      (char *)xrt->request.folder,
                       recording.path, NULL};
    if (destination->place.launch ||
        !run_weft(&(struct weft_run){command, (char *[]){NULL}, NULL, false}))
        probe_say("no replay.json was written; when the job has ended, run: weft convert %s --to "
                  "xrt %s -o %s",
                  destination->path, process, xrt->request.folder);
}
