kernel void add_first(global uchar *from, ulong from_offset, ulong from_count, global uchar *to,
                      ulong to_offset, ulong to_count, ulong nx, ulong ny, ulong nz) {
    ((global uint *)(to + to_offset))[get_global_id(0)] += *(global uint *)(from + from_offset);
}
