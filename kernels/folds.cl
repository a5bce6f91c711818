/* Folds that a gear's indices may share. The launch gives three masks, with a bit for each data parameter:
 * GEARS_COPIED, whose work-items have private copies; GEARS_SINGLE, where those are of one element; and
 * GEARS_ATOMIC. An atomic fold goes into a local that starts at the identity, which is then folded in. */
#ifndef GEARS_COPIED
#define GEARS_COPIED GEARS_USUAL_COPIES
#define GEARS_SINGLE 0
#define GEARS_ATOMIC 0
#endif

#if !GEARS_ATOMIC

#define GEARS_FOLD_BEGIN(n, T, identity)
#define GEARS_FOLD_AGAIN(n, mask, x) x
#define GEARS_FOLD_TARGET(n, mask, x) x
#define GEARS_FOLD_END(n, mask, identity, fold)
#define GEARS_DEFINE_FOLD(kind, name, T, value)

#else

#define GEARS_FOLD_BEGIN(n, T, identity)                                                                     \
    T gears_part##n = identity;                                                                              \
    global T *gears_place##n = 0;
#define GEARS_FOLD_AGAIN(n, mask, x) (GEARS_ATOMIC & mask ? gears_part##n : x)
#define GEARS_FOLD_TARGET(n, mask, x)                                                                        \
    (*(gears_place##n = &x, GEARS_ATOMIC & mask ? 0 : (gears_part##n = *gears_place##n, 0), &gears_part##n))
#define GEARS_FOLD_END(n, mask, is_changed, fold)                                                            \
    if (GEARS_ATOMIC & mask) {                                                                               \
        if (is_changed) fold(gears_place##n, gears_part##n);                                                 \
    } else if (gears_place##n) {                                                                             \
        *gears_place##n = gears_part##n;                                                                     \
    }

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* `value` is a call of an atomic on `place` and `part`, or else what `old` and `part` fold to. */
#define GEARS_DEFINE_FOLD(kind, name, T, value)                                                              \
    GEARS_INLINE void name(global T *place, T part) { GEARS_FOLD_##kind(T, value) }

#define GEARS_FOLD_NATIVE(T, value) value;

#define GEARS_SWAP_UNTIL_DONE(T, value, Word, exchange, extracted, inserted)                                 \
    volatile global Word *word = (volatile global Word *)((global uchar *)place - skipped);                  \
    for (Word seen = *word, expected;;) {                                                                    \
        const T old = extracted, folded = (T)(value);                                                        \
        const Word wanted = inserted;                                                                        \
        if (wanted == seen || (expected = seen, seen = exchange(word, expected, wanted)) == expected) break; \
    }

#define GEARS_FOLD_8(T, value)                                                                               \
    const uint skipped = 0;                                                                                  \
    GEARS_SWAP_UNTIL_DONE(T, value, ulong, atom_cmpxchg, as_##T(seen), as_ulong(folded))

#define GEARS_FOLD_4(T, value)                                                                               \
    const uint skipped = 0;                                                                                  \
    GEARS_SWAP_UNTIL_DONE(T, value, uint, atomic_cmpxchg, as_##T(seen), as_uint(folded))

/* OpenCL has no atomics below 32 bits, so these swap the word round the element. */
#define GEARS_FOLD_NARROW(T, value)                                                                          \
    const uint skipped = (uint)((uintptr_t)place % 4), ones = (1u << 8 * sizeof(T)) - 1;                     \
    GEARS_SWAP_UNTIL_DONE(T, value, uint, atomic_cmpxchg, (T)(seen >> 8 * skipped),                          \
                          (seen & ~(ones << 8 * skipped)) | ((uint)folded & ones) << 8 * skipped)

#endif
