/* Plain C functions, described as the generator describes code gears. Thread-safe. */
#ifndef GEARS_PLAIN_GEAR_H
#define GEARS_PLAIN_GEAR_H

#include "gears.h"

typedef struct PlainUse {
    gears_mode mode;
    gears_kind kind;
    size_t element_size;
} PlainUse;

/* All that tells one gear from another. */
typedef struct PlainSignature {
    const char *name;
    gears_function *function;
    const char *opencl_source, *opencl_function; /* both NULL if it has no device form */
    PlainUse *uses;
    unsigned use_count;
    size_t parameter_bytes;
} PlainSignature;

/* Equal signatures give the same gear, so the runtime learns its cost and builds its kernel once.
 * The gear keeps its own copy of the signature. */
const gears_gear *plain_gear_of(const PlainSignature *signature);

/* A site with static storage, which `file` must have too. */
const gears_site *plain_site_of(gears_site site);

/* The source of a gears_kernel that calls the signature's OpenCL function. The caller frees it. */
char *plain_kernel_source(const PlainSignature *signature);

#endif
