/* Starts the standard gears for C and C++. */
#include "gears/element.h"
#include "gears_standard.h"

#define DECLARE_GEARS(suffix, T, element)                                                                    \
    extern const gears_gear gears_gear_gears_sort_##suffix, gears_gear_gears_sort_by_key_##suffix,           \
        gears_gear_gears_inclusive_scan_##suffix, gears_gear_gears_exclusive_scan_##suffix,                  \
        gears_gear_gears_reduce_##suffix;
EACH_ELEMENT(DECLARE_GEARS)

typedef struct TypedGears {
    const gears_gear *sort, *sort_by_key, *inclusive_scan, *exclusive_scan, *reduce;
} TypedGears;

#define TYPED_GEARS(suffix, T, element)                                                                      \
    {&gears_gear_gears_sort_##suffix, &gears_gear_gears_sort_by_key_##suffix,                                \
     &gears_gear_gears_inclusive_scan_##suffix, &gears_gear_gears_exclusive_scan_##suffix,                   \
     &gears_gear_gears_reduce_##suffix},
static const TypedGears gears_by_element[] = {EACH_ELEMENT(TYPED_GEARS)};

static const TypedGears *gears_for(gears_kind kind, size_t size) {
    if (kind == GEARS_KIND_FLOATING) return &gears_by_element[size == 4 ? ELEMENT_F32 : ELEMENT_F64];
    if (kind == GEARS_KIND_SIGNED) return &gears_by_element[size == 4 ? ELEMENT_I32 : ELEMENT_I64];
    return &gears_by_element[size == 4 ? ELEMENT_U32 : ELEMENT_U64];
}

static gears_task start(const gears_gear *gear, const gears_site *site, const void *first, const void *second,
                        const void *value, const gears_options *options) {
    const gears_argument arguments[] = {{.address = first}, {.address = second}};
    return gears_start(gear, site, arguments, value, options);
}

gears_task gears_standard_sort(const gears_site *site, gears_kind kind, size_t size, void *keys,
                               const gears_options *options) {
    return start(gears_for(kind, size)->sort, site, keys, NULL, NULL, options);
}

gears_task gears_standard_sort_by_key(const gears_site *site, gears_kind kind, size_t size, void *keys,
                                      void *values, size_t value_size, const gears_options *options) {
    return start(gears_for(kind, size)->sort_by_key, site, keys, values, &value_size, options);
}

gears_task gears_standard_scan(const gears_site *site, gears_kind kind, size_t size, const void *from,
                               void *to, int is_inclusive, const gears_options *options) {
    const TypedGears *gears = gears_for(kind, size);
    return start(is_inclusive ? gears->inclusive_scan : gears->exclusive_scan, site, from, to, NULL, options);
}

gears_task gears_standard_reduce(const gears_site *site, gears_kind kind, size_t size, const void *from,
                                 void *result, gears_mode operation, const gears_options *options) {
    return start(gears_for(kind, size)->reduce, site, from, result, &operation, options);
}
