#include "scheduler/model/estimates.h"

/* Optimistic defaults for PCI Express. One that is too low costs a trial; one too high is never corrected. */
#define USUAL_LATENCY 20e3
#define USUAL_TRANSFER_START 5e3
#define USUAL_TIME_A_BYTE 0.04
#define SMALLEST_UPLOAD 1e3

void estimate_add(Estimate *estimate, double sample) {
    const double steady = estimate->samples ? smaller(sample, estimate->last) : sample;
    const bool replaces = estimate->samples < 2 || steady < estimate->value / 2;
    estimate->value = (float)(replaces ? steady : estimate->value + (steady - estimate->value) / 4);
    estimate->last = (float)sample;
    estimate->samples += estimate->samples + 1 != 0;
}

double estimate_or(const Estimate *estimate, double units, double guess) {
    const double measured = estimate->value * units;
    return estimate->samples > 1 ? measured : estimate->samples ? smaller(measured, guess) : guess;
}

unsigned size_class_of(size_t size) {
    const unsigned bits = size ? 63 - (unsigned)__builtin_clzll(size) : 0;
    return bits < SIZE_CLASSES ? bits : SIZE_CLASSES - 1;
}

void curve_add(Curve *curve, size_t size, double time) {
    if (size) estimate_add(&curve->classes[size_class_of(size)], (time > 1 ? time : 1) / (double)size);
}

double curve_at(const Curve *curve, size_t size, unsigned reach) {
    const unsigned own = size_class_of(size);
    for (unsigned step = 0; step <= reach && step < SIZE_CLASSES; step++) {
        if (own + step < SIZE_CLASSES && curve->classes[own + step].samples)
            return curve->classes[own + step].value * (double)size;
        if (step <= own && curve->classes[own - step].samples)
            return curve->classes[own - step].value * (double)size;
    }
    return 0;
}

/* A first transfer also allocates and pins memory, so one sample alone is capped. */
static double bounded(double measured, unsigned samples, double usual) {
    return measured <= 0 ? usual : samples < 2 ? smaller(measured, 2 * usual) : measured;
}

double bus_latency(const Bus *bus) {
    return bounded(bus->latency.value, bus->latency.samples, USUAL_LATENCY);
}

static double transfer(const Curve *curve, size_t bytes) {
    if (!bytes) return 0;
    return bounded(curve_at(curve, bytes, 1), curve_samples(curve, bytes),
                   USUAL_TRANSFER_START + USUAL_TIME_A_BYTE * (double)bytes);
}

double bus_up(const Bus *bus, size_t bytes) { return transfer(&bus->up, bytes); }
double bus_down(const Bus *bus, size_t bytes) { return transfer(&bus->down, bytes); }

void bus_note_launch(Bus *bus, size_t bytes_up, double time) {
    const double upload = time - bus_latency(bus);
    if (bytes_up)
        curve_add(&bus->up, bytes_up, upload > SMALLEST_UPLOAD ? upload : SMALLEST_UPLOAD);
    else
        estimate_add(&bus->latency, time > 1 ? time : 1);
}
