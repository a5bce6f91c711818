#include "api/plain_gear.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "scheduler/state/thread.h"

#include <stdio.h>
#include <string.h>

/* ---- Lock-free sets of records that last as long as the process ---- */

enum { BUCKET_BITS = 10 };

/* The first member of a record. A bucket is a list that only grows, at its head. */
typedef struct Interned {
    struct Interned *next;
    uint64_t hash;
} Interned;

typedef _Atomic(Interned *) InternSet[1 << BUCKET_BITS];

static uint64_t mix(uint64_t hash, uint64_t word) { return scatter(hash ^ hash >> 32 ^ word); }

/* Threads that race may each add a record for one key, so all of them use the oldest. */
static const Interned *intern(InternSet set, uint64_t hash, const void *key,
                              bool (*matches)(const Interned *record, const void *key),
                              Interned *(*make)(const void *key)) {
    for (_Atomic(Interned *) *bucket = &set[hash >> (64 - BUCKET_BITS)];;) {
        const Interned *oldest = NULL;
        for (const Interned *record = *bucket; record; record = record->next)
            if (record->hash == hash && matches(record, key)) oldest = record;
        if (oldest) return oldest;
        Interned *made = make(key);
        *made = (Interned){*bucket, hash};
        while (!atomic_compare_exchange_weak(bucket, &made->next, made)) {
        }
    }
}

typedef char ParameterName[sizeof "data[4294967295]"];

typedef struct PlainGear {
    Interned link;
    gears_gear gear;
    PlainSignature signature;
    gears_kernel kernel;
    void *profile;
} PlainGear;

/* ---- Stubs ---- */

typedef struct ParameterCopy {
    _Alignas(CACHE_LINE) char bytes[GEARS_MOST_PARAMETER_BYTES];
} ParameterCopy;

static gears_function *function_of(const gears_context *context) {
    return CONTAINER_OF(context->gear, const PlainGear, gear)->signature.function;
}

/* The runtime does not align values. */
static const void *aligned_parameters(const gears_context *context, ParameterCopy *copy) {
    const size_t bytes = context->gear->values_size;
    return bytes ? memcpy(copy->bytes, context->values, bytes) : NULL;
}

static void stub(const gears_context *context) {
    ParameterCopy copy;
    function_of(context)(context->data, aligned_parameters(context, &copy));
}

static void row_stub(const gears_context *context, const gears_row *row) {
    ParameterCopy copy;
    const void *parameters = aligned_parameters(context, &copy);
    gears_function *function = function_of(context);
    const Frame *frame = thread_current()->local.frame;
    size_t *index = gears_index_storage();
    index[1] = row->y;
    index[2] = row->z;
    for (size_t x = row->first; x < row->end && !frame->failure; x++) {
        index[0] = x;
        function(context->data, parameters);
    }
}

/* ---- Gears ---- */

static PlainSignature copy_signature(const PlainSignature *signature) {
    PlainSignature copy = *signature;
    copy.name = memory_copy_text(signature->name);
    if (signature->opencl_source) {
        copy.opencl_source = memory_copy_text(signature->opencl_source);
        copy.opencl_function = memory_copy_text(signature->opencl_function);
    }
    copy.uses = memory_new(copy.use_count * sizeof *copy.uses);
    for (unsigned index = 0; index < copy.use_count; index++) copy.uses[index] = signature->uses[index];
    return copy;
}

static void describe_parameters(PlainGear *plain) {
    const PlainSignature *signature = &plain->signature;
    const unsigned count = signature->use_count;
    gears_parameter *all = memory_new((count + 1) * sizeof *all);
    const gears_parameter **with_modes = memory_new(count * sizeof *with_modes);
    ParameterName *names = count ? memory_new(count * sizeof *names) : NULL;
    for (unsigned index = 0; index < count; index++) {
        const PlainUse *use = &signature->uses[index];
        snprintf(names[index], sizeof *names, "data[%u]", index);
        all[index] =
            (gears_parameter){.name = names[index],
                              .mode = use->mode,
                              .type = {.size = use->element_size, .alignment = 1, .kind = use->kind}};
        with_modes[index] = &all[index];
    }
    all[count] = (gears_parameter){.name = "parameters",
                                   .mode = GEARS_VALUE,
                                   .type = {.size = signature->parameter_bytes, .alignment = 1}};
    plain->gear.parameters = all;
    plain->gear.data_parameters = with_modes;
    plain->gear.parameter_count = count + (signature->parameter_bytes > 0);
    plain->gear.data_count = count;
}

static Interned *make_gear(const void *key) {
    PlainGear *plain = memory_new(sizeof *plain);
    plain->signature = copy_signature(key);
    const PlainSignature *signature = &plain->signature;
    if (signature->opencl_source) plain->kernel.source = plain_kernel_source(signature);
    plain->gear = (gears_gear){.name = signature->name,
                               .site = {"(plan)", 0},
                               .stub = stub,
                               .row_stub = row_stub,
                               .kernel = plain->kernel.source ? &plain->kernel : NULL,
                               .traits = GEARS_GEAR_CALLS_UNKNOWN,
                               .values_size = signature->parameter_bytes,
                               .profile = &plain->profile};
    describe_parameters(plain);
    return &plain->link;
}

static bool same_text(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

static bool same_use(const PlainUse *a, const PlainUse *b) {
    return a->mode == b->mode && a->kind == b->kind && a->element_size == b->element_size;
}

static bool gear_matches(const Interned *record, const void *key) {
    const PlainSignature *a = &((const PlainGear *)record)->signature, *b = key;
    if (a->function != b->function || a->use_count != b->use_count ||
        a->parameter_bytes != b->parameter_bytes)
        return false;
    for (unsigned index = 0; index < a->use_count; index++)
        if (!same_use(&a->uses[index], &b->uses[index])) return false;
    return same_text(a->name, b->name) && same_text(a->opencl_function, b->opencl_function) &&
           same_text(a->opencl_source, b->opencl_source);
}

/* The OpenCL source is left out: it may be long, and is seldom all that differs. */
static uint64_t hash_signature(const PlainSignature *signature) {
    uint64_t hash = mix((uintptr_t)signature->function, signature->parameter_bytes);
    for (const char *letter = signature->name; *letter; letter++) hash = mix(hash, (unsigned char)*letter);
    for (unsigned index = 0; index < signature->use_count; index++)
        hash = mix(hash, signature->uses[index].mode);
    return hash;
}

const gears_gear *plain_gear_of(const PlainSignature *signature) {
    static InternSet gears;
    return &((const PlainGear *)intern(gears, hash_signature(signature), signature, gear_matches, make_gear))
                ->gear;
}

/* ---- Sites ---- */

typedef struct PlainSite {
    Interned link;
    gears_site site;
} PlainSite;

static bool site_matches(const Interned *record, const void *key) {
    const gears_site *a = &((const PlainSite *)record)->site, *b = key;
    return a->file == b->file && a->line == b->line;
}

static Interned *make_site(const void *key) {
    PlainSite *plain = memory_new(sizeof *plain);
    plain->site = *(const gears_site *)key;
    return &plain->link;
}

const gears_site *plain_site_of(gears_site site) {
    static InternSet sites;
    const uint64_t hash = mix((uintptr_t)site.file, (uint64_t)site.line);
    return &((const PlainSite *)intern(sites, hash, &site, site_matches, make_site))->site;
}
