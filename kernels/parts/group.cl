/* What the work-items of a group do together, on values of the type Number. A group has GROUP work-items.
 * With WITH_PTX they use NVIDIA's warp instructions; otherwise local memory and barriers. */

#define INLINE static inline __attribute__((always_inline))
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define UNROLLED _Pragma("unroll")

#ifndef PLUS
#define PLUS(a, b) ((a) + (b))
#endif

INLINE uint item(void) { return (uint)get_local_id(0); }
INLINE void group_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#ifdef WITH_PTX

#define WARP 32

INLINE uint word_of_lane(uint word, uint lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
    return word;
}

/* 0 where there is no such lane. */
INLINE uint word_from_below(uint word, uint distance) {
    __asm__ volatile("{ .reg .pred is_there;\n"
                     "shfl.sync.up.b32 %0|is_there, %0, %1, 0, -1;\n"
                     "selp.b32 %0, %0, 0, is_there; }"
                     : "+r"(word)
                     : "r"(distance));
    return word;
}

INLINE uint lanes_where(bool is_so) {
    uint lanes;
    __asm__ volatile("{ .reg .pred is_so;\n"
                     "setp.ne.u32 is_so, %1, 0;\n"
                     "vote.sync.ballot.b32 %0, is_so, -1; }"
                     : "=r"(lanes)
                     : "r"((uint)is_so));
    return lanes;
}

#else

/* Without PTX, a warp is a single lane. */
#define WARP 1

INLINE uint word_of_lane(uint word, uint lane) { return word; }
INLINE uint word_from_below(uint word, uint distance) { return 0; }
INLINE uint lanes_where(bool is_so) { return is_so; }

#endif

#define WARPS (GROUP / WARP)

INLINE uint lane(void) { return item() % WARP; }
INLINE uint warp(void) { return item() / WARP; }

/* The warp_ functions take integers, which they move a word at a time. */
#define BY_WORDS(move, number, where)                                                                        \
    (sizeof(Number) == 4                                                                                     \
         ? (ulong)move((uint)(number), where)                                                                \
         : upsample(move((uint)((ulong)(number) >> 32), where), move((uint)(number), where)))

INLINE Number warp_last(Number mine) { return BY_WORDS(word_of_lane, mine, WARP - 1); }

INLINE Number warp_sum_through(Number mine) {
    UNROLLED for (uint distance = 1; distance < WARP; distance *= 2) {
        mine += (Number)BY_WORDS(word_from_below, mine, distance);
    }
    return mine;
}

/* The sum of `mine` over the warps before this one, and in `total` over all of them. The last lane has
 * the value of its warp. `workspace` has WARPS elements, and is free again after the next barrier. */
INLINE Number sum_of_earlier_warps(Number mine, Number *total, local Number *workspace) {
    if (lane() == WARP - 1) workspace[warp()] = mine;
    group_barrier();
#ifdef WITH_PTX
    Number before = 0, all = 0;
    UNROLLED for (uint other = 0; other < WARPS; other++) {
        if (other == warp()) before = all;
        all += workspace[other];
    }
    *total = all;
    return before;
#else
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (item() >= distance) mine = PLUS(mine, workspace[item() - distance]);
        group_barrier();
        workspace[item()] = mine;
        group_barrier();
    }
    *total = workspace[GROUP - 1];
    return item() ? workspace[item() - 1] : 0;
#endif
}

/* The same over work-items. */
INLINE Number sum_of_earlier_items(Number mine, Number *total, local Number *workspace) {
    if (WARP == 1) return sum_of_earlier_warps(mine, total, workspace);
    const Number through = warp_sum_through(mine);
    return sum_of_earlier_warps(through, total, workspace) + (through - mine);
}
