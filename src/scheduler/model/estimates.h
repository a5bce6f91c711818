/* Running estimates of time by size, for gears and for transfers, with defaults until they are measured.
 * Times are in nanoseconds. There is no clock or lock here. All zeros is the state before any measurement. */
#ifndef GEARS_ESTIMATES_H
#define GEARS_ESTIMATES_H

#include "base/numbers.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum Side { SIDE_CPU, SIDE_GPU, SIDES } Side;

/* A running mean that one slow sample cannot move: it may be a page fault, an interrupt or a build. */
typedef struct Estimate {
    float value, last;
    unsigned samples;
} Estimate;

void estimate_add(Estimate *estimate, double sample);

/* A first sample includes one-off costs, so alone it can only lower the guess. */
double estimate_or(const Estimate *estimate, double units, double guess);

/* Sizes within a factor of two share a class. */
enum { SIZE_CLASSES = 48 };
unsigned size_class_of(size_t size);

/* A time for each unit of size, in each class. */
typedef struct Curve {
    Estimate classes[SIZE_CLASSES];
} Curve;

void curve_add(Curve *curve, size_t size, double time);

/* Scales the nearest class within `reach` that has a sample. Gives 0 if there is none. */
double curve_at(const Curve *curve, size_t size, unsigned reach);

static inline unsigned curve_samples(const Curve *curve, size_t size) {
    return curve->classes[size_class_of(size)].samples;
}

/* The cost of reaching the device and of transfers. */
typedef struct Bus {
    Estimate latency; /* of a launch on an idle device, beyond its kernel */
    Curve up, down;
} Bus;

double bus_latency(const Bus *bus);
double bus_up(const Bus *bus, size_t bytes);
double bus_down(const Bus *bus, size_t bytes);

/* For a launch that found the device idle, and took `time` beyond its kernel. */
void bus_note_launch(Bus *bus, size_t bytes_up, double time);

#endif
