/* A hand-written kernel for outs.gear. */

kernel void evens(global uchar *buffer, ulong offset, ulong count, ulong nx, ulong ny, ulong nz) {
    ulong i = get_global_id(0);
    if (i < nx && i % 2 == 0) ((global int *)(buffer + offset))[i] = -1;
}
