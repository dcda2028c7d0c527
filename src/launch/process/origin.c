#include "launch/process/origin.h"

#include "base/error.h"
#include "base/os/rawio.h"
#include "base/text/secrets.h"
#include "launch/process/launch.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/write/notes.h"
#include "store/write/spool.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct node_name node_name(void)
{
    struct node_name name;
    struct utsname system = {0};
    if (kernel_filter)
        KERNEL(uname, (uintptr_t)&system);
    else
        uname(&system); /* which a library may answer, as it does for the program */
    snprintf(name.text, sizeof name.text, "%s", *launch_node() ? launch_node() : system.nodename);
    return name;
}

uint64_t node_key(void)
{
    struct node_name name = node_name();
    return checksum_of(name.text, strlen(name.text)) | 1;
}

bool note_origin(struct spool *spool, const char *role, char *const command[], struct moment origin,
                 struct error *error)
{
    return note_origin_of(spool, getpid(), getppid(), role, command, origin, error);
}

bool note_origin_of(struct spool *spool, pid_t pid, pid_t parent, const char *role,
                    char *const command[], struct moment origin, struct error *error)
{
    struct short_text family = launch_job_family();
    bool ok = note_text(spool, NOTE_ROLE, role, error) &&
              note_text(spool, NOTE_WEFT, WEFT_VERSION, error) &&
              note_text(spool, NOTE_HOST, node_name().text, error) &&
              (!*launch_job_id() || note_text(spool, NOTE_JOB_ID, launch_job_id(), error)) &&
              (!*family.text || note_text(spool, NOTE_JOB_FAMILY, family.text, error)) &&
              note_number(spool, NOTE_PID, (uint64_t)pid, error) &&
              note_number(spool, NOTE_PARENT, (uint64_t)parent, error) &&
              note_number(spool, NOTE_UID, getuid(), error) &&
              note_number(spool, NOTE_CLOCK, origin.clock, error) &&
              note_number(spool, NOTE_DATE, origin.date, error);
    struct masker masker = {0};
    char masked[NOTE_MAX_TEXT + 2]; /* one more than fits, so that a cut is marked */
    for (; ok && command && *command; command++) {
        mask_argument(&masker, *command, masked, sizeof masked);
        ok = note_text(spool, NOTE_ARGUMENT, masked, error);
    }
    return ok;
}
