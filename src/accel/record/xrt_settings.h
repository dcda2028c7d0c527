/* The settings of xrt.ini that change how runs behave and that name no file, plug-in or log. A
 * recording must not make a replay write or run anything, so these are all that it may apply. */
#pragma once

#include <stdbool.h>
#include <string.h>

static const char *const xrt_run_settings[] = {
    "Debug.driver_pin_arg_bo",
    "Runtime.auto_restart_kernels",
    "Runtime.cdma",
    "Runtime.cert_timeout_ms",
    "Runtime.cmdbo_cache",
    "Runtime.dma_channels",
    "Runtime.ert",
    "Runtime.ert_cqint",
    "Runtime.ert_cudma",
    "Runtime.ert_cuisr",
    "Runtime.ert_polling",
    "Runtime.ert_slotsize",
    "Runtime.exclusive_cu_context",
    "Runtime.hardware_context_type",
    "Runtime.kds",
    "Runtime.mailbox_kernels",
    "Runtime.multiprocess",
    "Runtime.polling_throttle",
    "Runtime.run_buffer_pool_max_size",
    "Runtime.run_buffer_pool_memory_mb",
    "Runtime.rw_shared",
    "Runtime.skip_connectivity",
    "Runtime.sw_reset_kernels",
    "Runtime.use_xclbin_group_sections",
    "Runtime.xgq_polling",
    NULL,
};

/* Whether a replay applies "KEY=VALUE": the key is among those, and the value is plain words. */
static inline bool xrt_setting_is_applied(const char *text)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/";
    size_t length = strcspn(text, "=");
    const char *value = text + length + (text[length] != 0);
    for (const char *const *key = xrt_run_settings; *key; key++)
        if (strlen(*key) == length && strncmp(text, *key, length) == 0)
            return *value && !value[strspn(value, letters)];
    return false;
}
