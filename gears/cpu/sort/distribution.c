/* The members of a team share only the counters from which they take work. All else that one step writes is a
 * member's own, and the order of the steps publishes it. */
#include "gears/cpu/sort/distribution.h"

#include "gears/cpu/sort/loops.h"
#include "gears/cpu/team.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 1 << 18, LEAST_BLOCK = 1 << 13, STREAMED_BYTES = 1 << 23 };
enum { BUCKET_BYTES = 1 << 16, LONGEST_BUCKET_BYTES = 1 << 20, LEAST_BUCKET_BITS = 6 };
enum { PIECES_AHEAD = 12, MOST_FETCHED = 256, SHARES = 4, HUGE_PAGE = 1 << 21 };

/* The pieces of one bucket in some of the blocks. Only a bucket that is too long to sort has several. */
typedef struct WorkUnit {
    size_t bucket, first_block, end_block;
} WorkUnit;

struct Distribution {
    Rows rows, scratch;
    size_t count, team, block, blocks, longest;
    bool is_streamed;
    Buckets buckets;
    uint32_t *piece_starts; /* for each block, within it */
    size_t *member_starts;  /* for each member, the sum of its blocks' piece_starts */
    char *workspaces;       /* for each member, twice `longest` rows */
    WorkUnit *units;
    size_t unit_count, blocks_taken, units_taken, buckets_seen;
    size_t starts[MOST_BUCKETS + 1];
};

static size_t start_count(const Distribution *state) { return state->buckets.count + 1; }
static size_t workspace_bytes(const Distribution *state) {
    return 2 * rows_bytes(state->rows, state->longest);
}

static OrdinalRange range_of(Rows rows, size_t count) {
    OrdinalRange range = {UINT64_MAX, 0};
    for (size_t at = 0; at < count; at++) {
        const uint64_t ordinal = loops_for(rows)->ordinal_at(rows, at);
        if (ordinal < range.least) range.least = ordinal;
        if (ordinal > range.greatest) range.greatest = ordinal;
    }
    return range;
}

static void measure(Distribution *state, const KeySample *sample) {
    const size_t count = state->count, size = row_size(state->rows);
    unsigned bits = (unsigned)least_of(bit_width((count * size - 1) / BUCKET_BYTES), MOST_BUCKET_BITS);
    if (bits < LEAST_BUCKET_BITS) bits = LEAST_BUCKET_BITS;
    if (sample)
        buckets_fit(&state->buckets, sample, bits);
    else
        buckets_divide_evenly(&state->buckets, range_of(state->rows, count), bits);
    state->team = team_size(block_count(count, LEAST_BLOCK));
    const size_t share = count / state->team + 1;
    state->block = least_of(BLOCK_BYTES / size, share);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a row is far smaller than a block
    state->blocks = (count - 1) / state->block + 1;
    state->longest = least_of(LONGEST_BUCKET_BYTES / size, share);
    state->is_streamed = count * size >= STREAMED_BYTES;
}

/* Unlike a data gear, it is not cleared first. */
static void *take_scratch(size_t bytes) {
    const size_t alignment = bytes >= 2 * (size_t)HUGE_PAGE ? HUGE_PAGE : LINE_BYTES;
    bytes = block_count(bytes, alignment) * alignment;
    void *memory = aligned_alloc(alignment, bytes);
    if (memory && alignment == HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void *carve(char **memory, size_t bytes) {
    *memory += bytes;
    return *memory - bytes;
}

static size_t whole_lines(size_t bytes) { return block_count(bytes, LINE_BYTES) * LINE_BYTES; }

static bool allocate(Distribution *state) {
    const size_t scratch = rows_bytes(state->rows, state->count),
                 workspaces = state->team * workspace_bytes(state);
    const size_t pieces = whole_lines(state->blocks * start_count(state) * sizeof(uint32_t));
    const size_t members = state->team * start_count(state) * sizeof(size_t);
    const size_t units = (state->buckets.count + SHARES * state->team) * sizeof(WorkUnit);
    char *memory = take_scratch(scratch + workspaces + pieces + members + units);
    if (!memory) return false;
    state->scratch = rows_in(carve(&memory, scratch), state->rows, state->count);
    state->workspaces = carve(&memory, workspaces);
    state->piece_starts = carve(&memory, pieces);
    state->member_starts = carve(&memory, members);
    state->units = carve(&memory, units);
    return true;
}

Distribution *distribution_new(Rows rows, size_t count, const KeySample *sample) {
    Distribution *state = calloc(1, sizeof *state);
    if (!state) return NULL;
    state->rows = rows;
    state->count = count;
    measure(state, sample);
    if (allocate(state)) return state;
    free(state);
    return NULL;
}

void distribution_drop_scratch(Distribution *state) {
    free(state->scratch.keys);
    state->scratch.keys = NULL;
}

void distribution_free(Distribution *state) {
    distribution_drop_scratch(state);
    free(state);
}

size_t distribution_team(const Distribution *state) { return state->team; }

static Rows workspace(const Distribution *state, size_t member, size_t side) {
    char *memory = state->workspaces + member * workspace_bytes(state);
    return rows_in(memory + side * workspace_bytes(state) / 2, state->rows, state->longest);
}

static uint32_t *piece_starts(const Distribution *state, size_t block) {
    return state->piece_starts + block * start_count(state);
}

void distribution_partition(Distribution *state, size_t member) {
    size_t *sums = state->member_starts + member * start_count(state);
    memset(sums, 0, start_count(state) * sizeof *sums);
    for (size_t block; (block = team_take(&state->blocks_taken)) < state->blocks;) {
        const size_t first = block * state->block, count = block_length(state->count, state->block, block);
        const Rows to = rows_from(state->scratch, first),
                   near = state->is_streamed ? workspace(state, member, 0) : to;
        uint32_t *starts = piece_starts(state, block);
        loops_for(to)->partition(near, rows_from(state->rows, first), count, &state->buckets, starts);
        if (state->is_streamed) rows_stream(to, near, count);
        for (size_t i = 0, end = start_count(state); i < end; i++) sums[i] += starts[i];
    }
}

static size_t bucket_length(const Distribution *state, size_t bucket) {
    return state->starts[bucket + 1] - state->starts[bucket];
}

static bool is_long(const Distribution *state, size_t bucket) {
    return bucket_length(state, bucket) > state->longest;
}

static void add_units(Distribution *state, size_t bucket) {
    const size_t length = bucket_length(state, bucket);
    const size_t parts =
        is_long(state, bucket) ? 1 + length * SHARES * state->team / state->count : length > 0;
    for (size_t part = 0; part < parts; part++)
        state->units[state->unit_count++] =
            (WorkUnit){bucket, state->blocks * part / parts, state->blocks * (part + 1) / parts};
}

void distribution_plan(Distribution *state) {
    for (size_t member = 0; member < state->team; member++)
        for (size_t i = 0; i < start_count(state); i++)
            state->starts[i] += state->member_starts[member * start_count(state) + i];
    for (size_t bucket = 0; bucket < state->buckets.count; bucket++) add_units(state, bucket);
}

static size_t piece_length(const Distribution *state, size_t block, size_t bucket) {
    return piece_starts(state, block)[bucket + 1] - piece_starts(state, block)[bucket];
}

static Rows piece(const Distribution *state, size_t block, size_t bucket) {
    return rows_from(state->scratch, block * state->block + piece_starts(state, block)[bucket]);
}

/* The pieces are short and far apart, so the processor cannot foresee them. */
static void fetch_piece(const Distribution *state, size_t block, size_t bucket) {
    const Rows rows = piece(state, block, bucket);
    const size_t count = least_of(piece_length(state, block, bucket), MOST_FETCHED);
    prefetch(rows.keys, count * element_size(rows.element));
    prefetch(rows.values, count * rows.value_size);
}

static void collect(const Distribution *state, WorkUnit unit, Rows to) {
    for (size_t block = unit.first_block; block < unit.end_block; block++) {
        if (block + 2 * (size_t)PIECES_AHEAD < unit.end_block)
            __builtin_prefetch(piece_starts(state, block + 2 * (size_t)PIECES_AHEAD) + unit.bucket);
        if (block + PIECES_AHEAD < unit.end_block) fetch_piece(state, block + PIECES_AHEAD, unit.bucket);
        const size_t count = piece_length(state, block, unit.bucket);
        rows_copy(to, piece(state, block, unit.bucket), count);
        to = rows_from(to, count);
    }
}

static void run_unit(const Distribution *state, WorkUnit unit, size_t member) {
    size_t first = state->starts[unit.bucket];
    for (size_t block = 0; block < unit.first_block; block++)
        first += piece_length(state, block, unit.bucket);
    const Rows to = rows_from(state->rows, first), work = workspace(state, member, 0);
    collect(state, unit, is_long(state, unit.bucket) ? to : work);
    if (!is_long(state, unit.bucket))
        loops_for(to)->sort(to, work, workspace(state, member, 1), bucket_length(state, unit.bucket),
                            state->is_streamed);
}

void distribution_gather(Distribution *state, size_t member) {
    for (size_t unit; (unit = team_take(&state->units_taken)) < state->unit_count;)
        run_unit(state, state->units[unit], member);
}

bool distribution_next_leftover(Distribution *state, Leftover *leftover) {
    while (state->buckets_seen < state->buckets.count) {
        const size_t bucket = state->buckets_seen++;
        if (!is_long(state, bucket) || bucket_has_one_ordinal(&state->buckets, bucket)) continue;
        *leftover = (Leftover){state->starts[bucket], bucket_length(state, bucket)};
        return true;
    }
    return false;
}
