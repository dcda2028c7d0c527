#include "device/settings.h"

#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A number follows those that end in a colon. */
static const char *const fault_names[] = {
    [FAULT_SKIP] = "skip",  [FAULT_SLOW] = "slow:",   [FAULT_FLIP] = "flip:",
    [FAULT_HANG] = "hang:", [FAULT_ERROR] = "error:",
};

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static bool read_fault(struct settings *settings, struct error *error)
{
    const char *text = variable("WEFT_DEVICE_FAULT");
    if (!text)
        return true;
    for (enum fault fault = FAULT_SKIP; fault <= FAULT_ERROR; fault++) {
        size_t size = strlen(fault_names[fault]);
        if (strncasecmp(text, fault_names[fault], size) != 0)
            continue;
        settings->fault = fault;
        if (text[size - 1] == ':' ? parse_count(text + size, &settings->fault_number) : !text[size])
            return true;
    }
    return fail(error, "WEFT_DEVICE_FAULT=%s is none of skip, slow:MS, flip:N, hang:N and error:N",
                text);
}

static bool read_watchdog(struct settings *settings, struct error *error)
{
    const char *text = variable("WEFT_DEVICE_WATCHDOG_MS");
    return !text || parse_count(text, &settings->watchdog_ms) ||
           fail(error, "WEFT_DEVICE_WATCHDOG_MS=%s is not a whole number of milliseconds", text);
}

static bool read_context_limit(struct settings *settings, struct error *error)
{
    const char *text = variable("WEFT_DEVICE_CONTEXTS");
    return !text || parse_count(text, &settings->most_contexts) ||
           fail(error, "WEFT_DEVICE_CONTEXTS=%s is not a whole number", text);
}

static bool read_memory_model(struct settings *settings, struct error *error)
{
    const char *text = variable(VARIABLE_MEMORY);
    for (; text && MEMORY_MODEL_NAMES[settings->memory]; settings->memory++)
        if (strcasecmp(text, MEMORY_MODEL_NAMES[settings->memory]) == 0)
            return true;
    return !text || fail(error, VARIABLE_MEMORY "=%s is neither separate nor shared", text);
}

static bool read_log_path(struct settings *settings, struct error *error)
{
    const char *path = variable("WEFT_DEVICE_LOG");
    if (!path)
        return true;
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(folder, sizeof folder))
        return fail_errno(error, "WEFT_DEVICE_LOG: cannot find the current folder");
    int size = snprintf(settings->log_path, PATH_MAX, "%s%s%s", folder, folder[0] ? "/" : "", path);
    return size < PATH_MAX || fail(error, "WEFT_DEVICE_LOG: the path is too long");
}

static bool read_mesh(struct settings *settings, struct error *error)
{
    const char *text = variable(VARIABLE_CYCLES);
    settings->mesh = mesh_default();
    if (!text || parse_flag(text, &settings->simulates))
        return true;
    settings->simulates = true;
    return mesh_read(&settings->mesh, text, error) || fail_in(error, VARIABLE_CYCLES);
}

/* XRT lets a variable override any key of xrt.ini, and so also the one that the device sets. */
static bool check_sync_override(struct error *error)
{
    const char *text = variable("Debug.force_driver_sync");
    return !text || strcmp(text, "true") == 0 ||
           fail(error, "Debug.force_driver_sync=%s would hide every sync from the software device",
                text);
}

bool settings_read(struct settings *settings, struct error *error)
{
    *settings = (struct settings){0};
    return read_fault(settings, error) && read_watchdog(settings, error) &&
           read_log_path(settings, error) && read_mesh(settings, error) &&
           read_memory_model(settings, error) && read_context_limit(settings, error) &&
           check_sync_override(error);
}

enum fault settings_fault_for(const struct settings *settings, uint64_t command)
{
    bool hits_all = settings->fault == FAULT_SKIP || settings->fault == FAULT_SLOW;
    return hits_all || command == settings->fault_number ? settings->fault : FAULT_NONE;
}
