/* What a wrapper may tell the core from anywhere, even a signal handler. */
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "store/write/notes.h"

static void state_gap(void *text)
{
    if (!probe_enter())
        return;
    probe_gap("%s", (const char *)text);
    probe_leave();
}

void probe_state_gap(const char *text)
{
    run_on_private_stack(state_gap, (void *)text);
}

static void add_note(void *context)
{
    const char *const *note = context;
    struct error error;
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    if (!note_text(spool, note[0], note[1], &error))
        probe_stop(&error);
    probe_leave();
}

void probe_note(const char *key, const char *text)
{
    run_on_private_stack(add_note, (const char *[]){key, text});
}

static void stop_for_memory(void *unused)
{
    (void)unused;
    if (!probe_enter())
        return;
    probe_stop(&(struct error){"out of memory"});
    probe_leave();
}

void probe_lacks_memory(void)
{
    run_on_private_stack(stop_for_memory, NULL);
}
