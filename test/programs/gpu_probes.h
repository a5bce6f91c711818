/* For programs that run one gear on the CPU and on the GPU and compare every value it records.
 * The gear takes `out Probe *probes`, and starts with BEGIN_PROBES. */
#ifndef GPU_PROBES_H
#define GPU_PROBES_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { INDICES = 67, MOST_PROBES = 256, PROBES = INDICES * MOST_PROBES };

typedef struct {
    uint64_t bits;
    int line;
} Probe;

static inline uint64_t bits_of_integer(uint64_t value) { return value; }

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : 1; /* the payload of a NaN may differ */
}

#define BEGIN_PROBES                                                                                         \
    Probe *next_probe = probes + gears_index(0) * MOST_PROBES;                                               \
    memset(next_probe, 0, MOST_PROBES * sizeof *next_probe)

#define PROBE(...)                                                                                           \
    do {                                                                                                     \
        next_probe->bits = _Generic((__VA_ARGS__), float                                                     \
                                    : bits_of_double, double                                                 \
                                    : bits_of_double, default                                                \
                                    : bits_of_integer)((__VA_ARGS__));                                       \
        next_probe++->line = __LINE__;                                                                       \
    } while (0)

static __code compare_probes(in Probe *cpu, in Probe *gpu, const char *name) {
    int recorded = 0, differences = 0;
    for (int i = 0; i < PROBES; i++) {
        recorded += cpu[i].line != 0;
        if (cpu[i].line == gpu[i].line && cpu[i].bits == gpu[i].bits) continue;
        if (differences++ < 10)
            printf("line %d, index %d: %llx on the CPU, %llx on the GPU\n", cpu[i].line, i / MOST_PROBES,
                   (unsigned long long)cpu[i].bits, (unsigned long long)gpu[i].bits);
    }
    printf("%s: %d values, %d differ\n", name, recorded, differences);
}

#endif
