/* The settings that the program had in xrt.ini. */
#include "replay/xrt/actions.h"

#include "accel/record/xrt_settings.h"
#include "base/app/alloc.h"
#include "store/read/stream.h"

#include <dlfcn.h>
#include <stdlib.h>

#define CONFIG_PREFIX "_ZN8xrt_core6config6detail"

/* False if the note is no setting. */
static bool read_setting(const struct note *note, struct setting_note *setting)
{
    const char *equals = strcmp(note->key, NOTE_XRT_SETTING) == 0 ? strchr(note->text, '=') : NULL;
    if (!equals)
        return false;
    snprintf(setting->key, sizeof setting->key, "%.*s", (int)(equals - note->text), note->text);
    snprintf(setting->recorded, sizeof setting->recorded, "%s", equals + 1);
    return true;
}

/* A variable overrides the file, but older versions of XRT look for one only for a flag. */
void settings_apply(const struct stream *stream)
{
    xrt_function *set = (xrt_function *)dlsym(RTLD_DEFAULT, CONFIG_PREFIX "3setE" A_STRING "S9_");
    for (size_t i = 0; i < stream->note_count; i++) {
        struct setting_note setting;
        if (!read_setting(&stream->notes[i], &setting) ||
            !xrt_setting_is_applied(stream->notes[i].text))
            continue;
        require_memory(setenv(setting.key, setting.recorded, 1) == 0);
        if (set)
            edge_set_setting(set, setting.key, setting.recorded);
    }
}

static void compare(xrt_function *get, struct setting_note setting, bool is_applied,
                    struct shared_state *shared)
{
    for (size_t i = 0; i < shared->setting_count; i++)
        if (strcmp(shared->settings[i].key, setting.key) == 0)
            return;
    snprintf(setting.replayed, sizeof setting.replayed, "%s", edge_get_setting(get, setting.key));
    if (shared->setting_count < MOST_SETTINGS &&
        (is_applied || strcmp(setting.recorded, setting.replayed) != 0))
        shared->settings[shared->setting_count++] = setting;
}

/* Of two notes about one key, the later holds. */
void settings_compare(const struct stream *stream, struct shared_state *shared)
{
    xrt_function *get =
        (xrt_function *)dlsym(RTLD_DEFAULT, CONFIG_PREFIX "16get_string_valueEPKc" A_STRING);
    if (!get || !stream_note(stream, NOTE_XRT_SETTING))
        return;
    struct setting_note setting = {0};
    for (size_t i = stream->note_count; i-- > 0;)
        if (read_setting(&stream->notes[i], &setting))
            compare(get, setting, xrt_setting_is_applied(stream->notes[i].text), shared);
    *setting.recorded = 0;
    for (const char *const *key = xrt_run_settings; *key; key++) {
        snprintf(setting.key, sizeof setting.key, "%s", *key);
        compare(get, setting, false, shared);
    }
}
