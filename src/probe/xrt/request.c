#include "probe/xrt/request.h"

#include "accel/record/xrt_settings.h"
#include "base/limits.h"
#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "base/text/text.h"
#include "base/text/text_file.h"
#include "launch/process/ini_text.h"
#include "probe/core/core.h"
#include "probe/storage/writer.h"
#include "probe/xrt/loaded.h"

#include <strings.h>

struct xrt_settings {
    char frames[32], folder[PATH_MAX / 2];
    char *texts;
    size_t space;
};

/* Capture is weft's own business, and is not among them. */
static void keep_setting(struct xrt_settings *settings, const char *section, const char *key,
                         const char *value)
{
    int size = snprintf(settings->texts, settings->space, "%s%s%s=%s", section, *section ? "." : "",
                        key, value);
    bool is_kept = size > 0 && (size_t)size + 1 < settings->space &&
                   strncasecmp(settings->texts, "Runtime.capture_", 16) != 0;
    settings->texts += is_kept ? size + 1 : 0;
    settings->space -= is_kept ? (size_t)size + 1 : 0;
    *settings->texts = 0;
}

static bool take_file(char path[PATH_MAX], const char *folder, const char *name)
{
    struct stat status;
    return snprintf(path, PATH_MAX, "%s%s", folder, name) < PATH_MAX && stat(path, &status) == 0 &&
           S_ISREG(status.st_mode);
}

/* In XRT's order. Recent versions let root have only the file beside the program. */
static bool find_ini(char path[PATH_MAX])
{
    char own[PATH_MAX] = "";
    if (KERNEL(readlinkat, AT_FDCWD, (uintptr_t) "/proc/self/exe", (uintptr_t)own, sizeof own - 1) >
        0)
        *basename(own) = 0;
    bool is_free = geteuid() != 0 || !xrt_find("_ZN8xrt_core5utils19is_elevated_processEv");
    return (is_free && (take_file(path, environment_value("XRT_INI_PATH"), "") ||
                        take_file(path, environment_value("SDACCEL_INI_PATH"), ""))) ||
           (*own && (take_file(path, own, "xrt.ini") || take_file(path, own, "sdaccel.ini"))) ||
           (is_free && (take_file(path, "", "xrt.ini") || take_file(path, "", "sdaccel.ini")));
}

static bool take_setting(void *context, const char *section, const char *key, const char *value,
                         struct error *error)
{
    (void)error;
    struct xrt_settings *settings = context;
    keep_setting(settings, section, key, value);
    if (strcasecmp(section, "Runtime") != 0)
        return true;
    if (strcasecmp(key, "capture_frames") == 0)
        snprintf(settings->frames, sizeof settings->frames, "%s", value);
    if (strcasecmp(key, "capture_output_dir") == 0)
        snprintf(settings->folder, sizeof settings->folder, "%s", value);
    return true;
}

/* A file that says nothing of capture is XRT's to complain about. */
static void read_ini(const char *path, struct xrt_settings *settings)
{
    struct bytes text = {0};
    struct error error;
    debug(DEBUG_XRT, "XRT's settings come from %s", path);
    if (text_read(path, LARGEST_INI, &text, &error) &&
        !ini_read_text((char *)text.data, take_setting, settings, &error) &&
        strcasestr((char *)text.data, "capture_"))
        probe_say("%s: %s", path, error.text);
    bytes_free(&text);
}

/* A variable of the same name overrides a key, so those come last. */
static void read_xrt_settings(struct xrt_settings *ini, char path[PATH_MAX])
{
    io_set_muted(true);
    if (find_ini(path))
        read_ini(path, ini);
    io_set_muted(false);
    for (const char *const *key = xrt_run_settings; *key; key++)
        if (*environment_value(*key))
            keep_setting(ini, "", *key, environment_value(*key));
}

/* False if they do not say. */
static bool read_capture(const struct xrt_settings *ini, const char *path, uint64_t *count,
                         char folder[PATH_MAX])
{
    char here[PATH_MAX / 2 - 1] = "";
    const char *frames = environment_value("Runtime.capture_frames"),
               *name = environment_value("Runtime.capture_output_dir");
    const char *source = *frames ? "Runtime.capture_frames" : path;
    frames = *frames ? frames : ini->frames;
    name = *name ? name : ini->folder;
    if (!parse_count(frames, count)) {
        if (*frames)
            probe_say("%s: capture_frames takes a whole number, not \"%s\"; it is ignored", source,
                      frames);
        return false;
    }
    bool is_relative = *name != '/' && getcwd(here, sizeof here);
    if (*count)
        snprintf(folder, PATH_MAX, "%s%s%.2047s", here, is_relative ? "/" : "", name);
    return true;
}

/* XRT reads the setting once, into these statics. Each has a guard that says it has been read. */
static void silence_xrt(void)
{
    static const char *const statics[] = {"ZN8xrt_core6config18get_capture_framesEvE5value",
                                          "ZN8xrt_core7capture10is_enabledEvE6frames"};
    for (size_t i = 0; i < COUNT_OF(statics); i++) {
        char name[80];
        snprintf(name, sizeof name, "_Z%s", statics[i]);
        unsigned *value = (void *)xrt_find(name);
        snprintf(name, sizeof name, "_ZGV%s", statics[i]);
        uint8_t *guard = (void *)xrt_find(name);
        if (value && guard) {
            *value = 0;
            __atomic_store_n(guard, 1, __ATOMIC_RELEASE);
        }
    }
}

void request_read(struct capture_request *request)
{
    const struct settings *settings = probe_settings();
    uint64_t count = 0;
    *request = (struct capture_request){settings->frames, .last = settings->last};
    struct xrt_settings ini = {.texts = request->settings, sizeof request->settings};
    char path[PATH_MAX];
    read_xrt_settings(&ini, path);
    if (settings->ignores_xrt_settings)
        return;
    if (read_capture(&ini, path, &count, request->folder) && !settings->chooses_frames)
        request->frames.end = count;
    if (count)
        silence_xrt();
}
