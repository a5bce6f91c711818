#include "device/cl/settings.h"

#include "base/environment.h"
#include "device/device.h"

static bool read_all(DeviceSettings *settings, Text *error) {
    static const SizeRange memory = {1, SIZE_MAX, "above 0, such as 512M or 1.5G"};
    *settings = (DeviceSettings){.caches = true};
    return environment_size("GEARS_DEVICE_MEMORY", memory, &settings->memory, error) &&
           environment_switch("GEARS_DEVICE_COPY", &settings->always_copies, error) &&
           environment_switch("GEARS_KERNEL_CACHE", &settings->caches, error);
}

bool device_settings_read(DeviceSettings *settings, Problem *problem) {
    char error[ENVIRONMENT_ERROR_BYTES];
    return read_all(settings, &TEXT_IN(error)) || problem_set(problem, "%s", error);
}

bool device_check_settings(Text *error) { return read_all(&(DeviceSettings){0}, error); }
