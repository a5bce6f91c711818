/* Picks the device for a launch. Only the device thread may call. */
#ifndef GEARS_DEVICE_ROUTING_H
#define GEARS_DEVICE_ROUTING_H

#include "device/queue/devices.h"

/* The open device on which the job should end soonest. If none can run it, one that will say why. */
Device *routing_choose(const DeviceJob *job);

/* A guess at how long the job keeps a device busy, counted in bytes moved. */
size_t routing_cost(const DeviceJob *job);

#endif
