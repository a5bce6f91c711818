/* What every translated gear stands on. The translator defines GEARS_DATA_COUNT before it. */
#include "entry.cl"

#define GEARS_INLINE static inline __attribute__((always_inline))

/* A compiler's own macros for these need not be constant expressions. */
#define GEARS_INFINITY (1.0f / 0.0f)
#define GEARS_NAN (0.0f / 0.0f)

/* The host's half of this check is in the generated C. */
#define GEARS_CHECK_SIZE(keyword, tag, size)                                                                 \
    typedef char gears_size_of_##tag[sizeof(keyword tag) == size ? 1 : -1]

/* ---- The running index. Once all is inlined, only the members in use are left, in registers. ---- */

typedef struct {
    global uchar *address;
    ulong count, bytes; /* a parameter with rows counts in bytes */
    ulong sizes[3], runs[2]; /* as in gears_context.h's gears_rows */
} gears_data;

typedef struct {
    ulong x, y, z;
    gears_data data[GEARS_DATA_COUNT ? GEARS_DATA_COUNT : 1];
    /* For checks.cl: */
    uint failure;
    ulong place, slots, nx, ny;
    global uint *status;
} gears_call;

#define GEARS_BEGIN_KERNEL                                                                                   \
    if (gears_is_cancelled(gears_status, gears_slots)) return;                                               \
    const ulong nx = gears_nx, ny = gears_ny, nz = gears_nz;                                                 \
    gears_call here

#define GEARS_FOR_EACH_ROW(here, ny, nz)                                                                     \
    for (here.z = get_global_id(2); here.z < nz; here.z += get_global_size(2))                               \
        for (here.y = get_global_id(1); here.y < ny; here.y += get_global_size(1))

#define GEARS_FOR_EACH_INDEX(here, nx, ny, nz)                                                               \
    GEARS_FOR_EACH_ROW(here, ny, nz)                                                                         \
    for (here.x = get_global_id(0); here.x < nx; here.x += get_global_size(0))

/* A wide work-item's indices when it cannot use vectors: the end of a wide row, or its share of another. The
 * shares are interleaved, so that neighbouring work-items still touch neighbouring elements. */
#define GEARS_FOR_EACH_LEFT_OVER(here, nx, width, is_wide)                                                   \
    for (here.x = get_global_id(0) * (is_wide ? (ulong)width : 1); here.x < nx;                              \
         here.x += is_wide ? 1 : (nx - 1) / width + 1)

/* `start` is the subscript of the row's first index. */
GEARS_INLINE bool gears_row_is_wide(gears_data data, ulong size, ulong width, ulong start, ulong nx) {
    return start <= data.count && nx <= data.count - start &&
           ((uintptr_t)data.address + start * size) % (size * width) == 0;
}

GEARS_INLINE ulong gears_work_item(void) {
    ulong row = (ulong)get_global_id(2) * get_global_size(1) + get_global_id(1);
    return row * get_global_size(0) + get_global_id(0);
}

GEARS_INLINE global uchar *gears_view(gears_call *here, int position, global uchar *address, ulong count,
                                      ulong element_size) {
    gears_data *data = &here->data[position];
    data->address = address;
    data->count = count;
    data->bytes = count * element_size;
    data->sizes[0] = data->sizes[1] = data->sizes[2] = data->runs[0] = data->runs[1] = 0;
    return address;
}

GEARS_INLINE void gears_set_rows(gears_data *data, ulong first, ulong second, ulong third) {
    data->sizes[0] = first, data->sizes[1] = second, data->sizes[2] = third;
    data->runs[0] = first ? data->bytes % first : 0;
    data->runs[1] = third ? data->bytes % (second + !second) : 0;
}

GEARS_INLINE ulong gears_index(const gears_call *here, int dimension) {
    return dimension == 0 ? here->x : dimension == 1 ? here->y : dimension == 2 ? here->z : 0;
}

/* An empty data gear may share its address with another, so the largest size counts. */
GEARS_INLINE ulong gears_bytes_at(const gears_call *here, global uchar *address) {
    ulong bytes = 0;
    for (int i = 0; i < GEARS_DATA_COUNT; i++)
        if (here->data[i].address == address) bytes = max(bytes, here->data[i].bytes);
    return bytes;
}

/* ---- The C library. A kernel defines each function for the type T and the address spaces A and B that it
 * needs, and one that needs none is cut off at this comment. Nothing here may name double, which a device need
 * not have. ---- */

#define GEARS_DEFINE_MEMCPY(name, A, B)                                                                      \
    GEARS_INLINE A void *name(A void *to, B void *from, ulong size) {                                        \
        for (ulong i = 0; i < size; i++) ((A uchar *)to)[i] = ((B uchar *)from)[i];                          \
        return to;                                                                                           \
    }

/* Between two spaces nothing overlaps, so there either direction is right. */
#define GEARS_DEFINE_MEMMOVE(name, A, B)                                                                     \
    GEARS_INLINE A void *name(A void *to, B void *from, ulong size) {                                        \
        if ((uintptr_t)to <= (uintptr_t)from)                                                                \
            for (ulong i = 0; i < size; i++) ((A uchar *)to)[i] = ((B uchar *)from)[i];                      \
        else                                                                                                 \
            for (ulong i = size; i-- > 0;) ((A uchar *)to)[i] = ((B uchar *)from)[i];                        \
        return to;                                                                                           \
    }

#define GEARS_DEFINE_MEMSET(name, A)                                                                         \
    GEARS_INLINE A void *name(A void *to, int byte, ulong size) {                                            \
        for (ulong i = 0; i < size; i++) ((A uchar *)to)[i] = (uchar)byte;                                   \
        return to;                                                                                           \
    }

#define GEARS_DEFINE_MEMCHR(name, A)                                                                         \
    GEARS_INLINE A void *name(A void *bytes, int byte, ulong size) {                                         \
        for (ulong i = 0; i < size; i++)                                                                     \
            if (((A uchar *)bytes)[i] == (uchar)byte) return (A uchar *)bytes + i;                           \
        return 0;                                                                                            \
    }

#define GEARS_COMPARE_BYTES(A, B, limit, stops_at_zero)                                                      \
    for (ulong i = 0; i < limit; i++) {                                                                      \
        int x = ((A uchar *)one)[i], y = ((B uchar *)other)[i];                                              \
        if (x != y || (stops_at_zero && x == 0)) return x - y;                                               \
    }                                                                                                        \
    return 0

#define GEARS_DEFINE_MEMCMP(name, A, B)                                                                      \
    GEARS_INLINE int name(A void *one, B void *other, ulong size) {                                          \
        GEARS_COMPARE_BYTES(A, B, size, 0);                                                                  \
    }

#define GEARS_DEFINE_STRNCMP(name, A, B)                                                                     \
    GEARS_INLINE int name(A void *one, B void *other, ulong size) {                                          \
        GEARS_COMPARE_BYTES(A, B, size, 1);                                                                  \
    }

#define GEARS_DEFINE_STRCMP(name, A, B)                                                                      \
    GEARS_INLINE int name(A void *one, B void *other) { GEARS_COMPARE_BYTES(A, B, ULONG_MAX, 1); }

#define GEARS_DEFINE_STRLEN(name, A)                                                                         \
    GEARS_INLINE ulong name(A void *text) {                                                                  \
        ulong size = 0;                                                                                      \
        while (((A uchar *)text)[size]) size++;                                                              \
        return size;                                                                                         \
    }

#define GEARS_DEFINE_SINCOS(name, T, A, B)                                                                   \
    GEARS_INLINE void name(T x, A T *sine, B T *cosine) { *sine = sincos(x, cosine); }

/* Any exponent past the clamp overflows or underflows every finite value. */
#define GEARS_DEFINE_SCALBLN(name, T)                                                                        \
    GEARS_INLINE T name(T x, long exponent) { return ldexp(x, (int)clamp(exponent, -4096L, 4096L)); }

#define GEARS_DEFINE_NAN(name, T, A)                                                                         \
    GEARS_INLINE T name(A void *payload) { return GEARS_NAN; }

#define GEARS_DEFINE_ISINF_SIGN(name, T)                                                                     \
    GEARS_INLINE int name(T x) { return !isinf(x) ? 0 : x < 0 ? -1 : 1; }

#define GEARS_CLASS_OF(x, not_a_number, infinite, normal, subnormal, zero)                                   \
    (isnan(x) ? not_a_number : isinf(x) ? infinite : isnormal(x) ? normal : x == 0 ? zero : subnormal)

#define GEARS_DEFINE_FPCLASSIFY(name, T)                                                                     \
    GEARS_INLINE int name(int not_a_number, int infinite, int normal, int subnormal, int zero, T x) {        \
        return GEARS_CLASS_OF(x, not_a_number, infinite, normal, subnormal, zero);                           \
    }

/* Under -Os glibc calls its own function, with its own numbers for the classes. */
#define GEARS_DEFINE_GLIBC_FPCLASSIFY(name, T)                                                               \
    GEARS_INLINE int name(T x) { return GEARS_CLASS_OF(x, 0, 1, 4, 3, 2); }

#define GEARS_DEFINE_CTZ(name, T)                                                                            \
    GEARS_INLINE int name(T x) { return (int)popcount(~x & (x - 1)); }

#define GEARS_DEFINE_FFS(name, T)                                                                            \
    GEARS_INLINE int name(T x) { return x ? (int)popcount((u##T)x ^ ((u##T)x - 1)) : 0; }

#define GEARS_DEFINE_PARITY(name, T)                                                                         \
    GEARS_INLINE int name(T x) { return (int)popcount(x) & 1; }

#define GEARS_DEFINE_CLRSB(name, T)                                                                          \
    GEARS_INLINE int name(T x) { return (int)clz(x < 0 ? ~x : x) - 1; }

#define GEARS_DEFINE_BSWAP(name, T)                                                                          \
    GEARS_INLINE T name(T x) {                                                                               \
        T swapped = 0;                                                                                       \
        for (uint i = 0; i < sizeof x; i++, x >>= 8) swapped = (T)(swapped << 8 | (x & 0xff));               \
        return swapped;                                                                                      \
    }

/* ---- Checked arithmetic. The exact result is worked out in 128 bits, low half in x and high half in y. ---- */

GEARS_INLINE ulong2 gears_extended(ulong bits, int is_signed) {
    return (ulong2)(bits, is_signed && (long)bits < 0 ? ULONG_MAX : 0);
}

GEARS_INLINE ulong2 gears_exact_sum(ulong2 a, ulong2 b) {
    return (ulong2)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x));
}

GEARS_INLINE ulong2 gears_exact_difference(ulong2 a, ulong2 b) {
    return (ulong2)(a.x - b.x, a.y - b.y - (a.x < b.x));
}

/* Only a product of two unsigned values can reach the top bit, and never with all of y set. */
GEARS_INLINE ulong2 gears_exact_product(ulong2 a, ulong2 b) {
    return (ulong2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);
}

#define GEARS_DEFINE_OVERFLOW(name, T, A, operation)                                                         \
    GEARS_INLINE int name(ulong a, int a_is_signed, ulong b, int b_is_signed, A T *result) {                 \
        ulong2 exact = operation(gears_extended(a, a_is_signed), gears_extended(b, b_is_signed));            \
        ulong2 kept = gears_extended((ulong)(*result = (T)exact.x), (T)ULONG_MAX < 0);                       \
        return kept.x != exact.x || kept.y != exact.y;                                                       \
    }

#define GEARS_DEFINE_ADD_OVERFLOW(name, T, A) GEARS_DEFINE_OVERFLOW(name, T, A, gears_exact_sum)
#define GEARS_DEFINE_SUB_OVERFLOW(name, T, A) GEARS_DEFINE_OVERFLOW(name, T, A, gears_exact_difference)
#define GEARS_DEFINE_MUL_OVERFLOW(name, T, A) GEARS_DEFINE_OVERFLOW(name, T, A, gears_exact_product)
