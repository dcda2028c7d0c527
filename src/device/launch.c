#include "device/launch.h"

#include "base/app/files/install.h"
#include "device/settings.h"

bool device_enable(struct error *error)
{
    /* The device reads them too, but its refusal would reach the user through XRT's exceptions. */
    struct settings settings;
    return settings_read(&settings, error) && install_preload("libweft-device.so", error);
}
