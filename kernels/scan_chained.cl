/* The running sums of integers in one pass: each tile adds up its elements, and then looks back over the
 * statuses of earlier tiles until one covers all before it.
 * Built with NUMBER (uint or ulong), GROUP, and ROWS: the 16-byte vectors that a work-item holds.
 * WITH_PTX and AHEAD are for NVIDIA's devices. */

typedef NUMBER Number;
typedef ulong Status;
#define STATUS_BITS 64

#include "parts/group.cl"
#include "parts/chain.cl"

#define WIDTH (16 / (uint)sizeof(Number))
#define TILE (GROUP * ROWS * WIDTH)

typedef union Vector {
    uint4 whole;
    Number at[WIDTH];
} Vector;

/* A tile has one status for each word of its sum. They count once their states agree. */
#define WORDS ((uint)sizeof(Number) / 4)

INLINE void publish(global Status *statuses, uint tile, uint state, Number sum) {
    UNROLLED for (uint word = 0; word < WORDS; word++) {
        write_status(&statuses[(ulong)tile * WORDS + word],
                     status_of(state, (uint)((ulong)sum >> 32 * word)));
    }
}

INLINE uint read_sum(global Status *statuses, uint tile, Number *sum) {
    const Status low = read_status(&statuses[(ulong)tile * WORDS]);
    const Status high = WORDS == 2 ? read_status(&statuses[(ulong)tile * WORDS + 1]) : low;
    *sum = (Number)upsample((uint)high, (uint)low);
    return status_state(low) == status_state(high) ? status_state(low) : STATUS_EMPTY;
}

/* One warp calls this. Each round, its first lane reads the nearest of WARP tiles. */
INLINE Number sum_of_earlier_tiles(global Status *statuses, uint tile) {
    Number mine = 0;
    for (int other = (int)tile - 1 - (int)lane();; other -= WARP) {
        Number sum = 0;
        uint state, complete, needed;
        do {
            state = other < 0 ? STATUS_PREFIX : read_sum(statuses, other, &sum);
            complete = lanes_where(state == STATUS_PREFIX);
            needed = complete ^ (complete - 1);
        } while (lanes_where(state == STATUS_EMPTY) & needed);
        if (needed >> lane() & 1) mine += sum;
        if (complete) return warp_last(warp_sum_through(mine));
    }
}

INLINE Number join_chain(global Status *statuses, uint tile, Number total, local Number *shared) {
    if (warp() == 0) {
        if (lane() == 0) publish(statuses, tile, STATUS_AGGREGATE, total);
        const Number before = sum_of_earlier_tiles(statuses, tile);
        if (lane() == 0) {
            publish(statuses, tile, STATUS_PREFIX, before + total);
            *shared = before;
        }
    }
    group_barrier();
    return *shared;
}

/* A work-item's part of a tile of `length` elements. A warp's rows follow one another in memory. In the first
 * tile `first` may be below 0. */
typedef struct Share {
    int first;
    uint length;
} Share;

INLINE uint offset_of(uint row, uint column) { return row * WARP * WIDTH + column; }
INLINE bool holds(Share share, uint offset) { return share.first + offset < share.length; }

INLINE void load_rows(Vector *rows, global const Number *from, Share share) {
    from += share.first;
    if (share.length == TILE && (size_t)from % 16 == 0) {
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            rows[row].whole = ((global const uint4 *)from)[row * WARP];
        }
        return;
    }
    UNROLLED for (uint row = 0; row < ROWS; row++) {
        UNROLLED for (uint column = 0; column < WIDTH; column++) {
            const uint offset = offset_of(row, column);
            rows[row].at[column] = holds(share, offset) ? from[offset] : 0;
        }
    }
}

INLINE void store_rows(const Vector *rows, global Number *to, Share share) {
    to += share.first;
    if (share.length == TILE) {
        UNROLLED for (uint row = 0; row < ROWS; row++)((global uint4 *)to)[row * WARP] = rows[row].whole;
        return;
    }
    UNROLLED for (uint row = 0; row < ROWS; row++) {
        UNROLLED for (uint column = 0; column < WIDTH; column++) {
            const uint offset = offset_of(row, column);
            if (holds(share, offset)) to[offset] = rows[row].at[column];
        }
    }
}

/* A tile waits for the slowest load of all the tiles before it. Loads from the cache vary far less, so each
 * tile has the one AHEAD of it brought there. */
INLINE void fetch_ahead(global const Number *from, uint tile, ulong count) {
#ifdef AHEAD
    const uint line = 128 / sizeof(Number);
    const ulong start = (ulong)(tile + AHEAD) * TILE;
    UNROLLED for (uint done = 0; done < TILE; done += GROUP * line) {
        const uint offset = done + item() * line;
        if (offset < TILE && start + offset < count)
            __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(from + start + offset));
    }
#endif
}

/* Makes the rows running sums within the warp, and gives the warp's total. */
INLINE Number scan_rows(Vector *rows, bool is_inclusive) {
    Number total = 0;
    UNROLLED for (uint row = 0; row < ROWS; row++) {
        Number own = 0;
        UNROLLED for (uint column = 0; column < WIDTH; column++) own += rows[row].at[column];
        const Number through = warp_sum_through(own);
        Number running = total + through - own;
        UNROLLED for (uint column = 0; column < WIDTH; column++) {
            const Number next = running + rows[row].at[column];
            rows[row].at[column] = is_inclusive ? next : running;
            running = next;
        }
        total += warp_last(through);
    }
    return total;
}

/* `progress` starts as zeros: a counter, and then the statuses. The tiles start up to WIDTH - 1 elements
 * early, so that their stores are aligned, and there are enough of them for that. It states no work-group
 * size, since NVIDIA's compiler would then ignore the limit on registers. */
kernel void scan_chained(global const Number *from, ulong from_first, global Number *to, ulong to_first,
                         ulong count, uint is_inclusive, global Status *progress) {
    local Number workspace[WARPS], shared;
    local uint taken;
    from += from_first;
    to += to_first;

    const uint tile = take_tile((global uint *)progress, &taken);
    const uint early = (uint)((size_t)to % 16 / sizeof(Number)), lacking = tile == 0 ? early : 0;
    const ulong start = min((ulong)tile * TILE + lacking - early, count);
    const Share share = {(warp() * WARP * ROWS + lane()) * WIDTH - lacking,
                         (uint)min((ulong)(TILE - lacking), count - start)};

    Vector rows[ROWS];
    load_rows(rows, from + start, share);
    fetch_ahead(from, tile, count);
    Number total;
    Number before = sum_of_earlier_warps(scan_rows(rows, is_inclusive), &total, workspace);
    before += join_chain(progress + 1, tile, total, &shared);
    UNROLLED for (uint row = 0; row < ROWS; row++) {
        UNROLLED for (uint column = 0; column < WIDTH; column++) rows[row].at[column] += before;
    }
    store_rows(rows, to + start, share);
}
