/* The private copies of a reducer: one after another, from `offset` bytes into `buffer`.
 * Built with ELEMENT defined as their type, and COMBINE as one of the operators below, or min, max,
 * fmin or fmax. The elements lie in runs of RUN, one every STRIDE bytes, as members of structs do. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define ADD(a, b) ((a) + (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))

/* Integers are added and multiplied as unsigned, so they wrap. A narrow one would be promoted to int. */
#define MULTIPLY(a, b) (1U * (a) * (b))

#define AT(i) ((global ELEMENT *)(buffer + offset + (i) / RUN * STRIDE))[(i) % RUN]

kernel void fill(global uchar *buffer, ulong offset, ulong total, ELEMENT identity) {
    for (ulong i = get_global_id(0); i < total; i += get_global_size(0)) AT(i) = identity;
}

/* Repeats the first `length` elements. */
kernel void spread(global uchar *buffer, ulong offset, ulong total, ulong length) {
    for (ulong i = length + get_global_id(0); i < total; i += get_global_size(0)) AT(i) = AT(i % length);
}

/* Folds `total` elements into the first `kept`, which is a whole number of copies. Each of those has one
 * writer and no other reader, and neighbouring work-items read neighbouring elements. A floating sum keeps
 * what each addition rounds away. */
kernel void fold(global uchar *buffer, ulong offset, ulong total, ulong kept) {
    for (ulong i = get_global_id(0); i < kept; i += get_global_size(0)) {
        ELEMENT folded = AT(i), lost = 0;
        for (ulong other = i + kept; other < total; other += kept) {
            const ELEMENT before = folded, next = AT(other);
            folded = COMBINE(before, next);
#ifdef COMPENSATES
            const ELEMENT taken = folded - before;
            lost += (before - (folded - taken)) + (next - taken);
#endif
        }
#ifdef COMPENSATES
        if (lost != 0 && isfinite(lost)) folded += lost;
#endif
        AT(i) = folded;
    }
}
