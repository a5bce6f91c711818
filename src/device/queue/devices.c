#include "device/queue/devices.h"

#include "device/memory/forecast.h"

Devices devices;

void devices_break(const Problem *problem) {
    if (!devices.is_broken) devices.failure = *problem;
    devices.is_broken = true;
    forecast_note_no_device();
}

bool devices_check_health(Problem *problem) {
    return !devices.is_broken || problem_set(problem, "%s", devices.failure.text);
}
