/* Runs gears as plain C, notes each access, and compares that with what the footprints claimed. Twins.pm
 * writes the rest of the program. */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, ARRAYS, MOST_BYTES = 1024, MOST_INDICES = 64, MOST_CLAIMS = 512, FUEL = 300 };
enum { READS = 1, WRITES = 2 };

typedef struct Launch {
    size_t extent[3], count[ARRAYS];
    int n;
    unsigned m;
    size_t s;
    long k;
} Launch;

/* What is claimed of one access, by the launch or by a loop around it. Addresses are from `base`. */
typedef struct Claim {
    int access;
    bool is_in_bounds, has_span, touches_all;
    const char *base;
    long low, end;
    bool is_touched[MOST_BYTES];
} Claim;

typedef struct Case {
    const char *text;
    void (*body)(const int *a, int *b, const unsigned char *c, int n, unsigned m, size_t s, long k);
    void (*make_claims)(void);
} Case;

static const size_t element_size[ARRAYS] = {sizeof(int), sizeof(int), 1};
static const Case *current;
static Launch launch;
static size_t index_now[3], number_now, first[3], end[3];
static Claim claims[MOST_CLAIMS];
static int claim_count, fuel;
static bool is_cut_short, is_bounded, has_own, writes_all, is_elementwise;
static unsigned char seen_by[MOST_INDICES][MOST_BYTES]; /* of b */
static long upheld;
static sigjmp_buf escape;

/* Far apart, so that a stray address is in none of them. */
static struct { _Alignas(16) char bytes[MOST_BYTES], gap[1 << 20]; } memory[ARRAYS];

#define gears_index(d) (index_now[d] + 0)
#define gears_count(p) (launch.count[array_at(p)] + 0)
#define BYTES(array) ((long)(launch.count[array] * element_size[array]))

static int array_at(const void *address) {
    const long array = ((const char *)address - (const char *)memory + (1 << 19)) / (long)sizeof *memory;
    return array >= 0 && array < ARRAYS ? (int)array : A;
}

static long before(const void *pointer) { return (const char *)pointer - memory[array_at(pointer)].bytes; }
static long after(const void *pointer) { return BYTES(array_at(pointer)) - before(pointer); }

static void verify(bool is_true, const char *claim) {
    upheld++;
    if (is_true) return;
    printf(
        "wrong: %s\n%s\nextents %zu %zu %zu, counts %zu %zu %zu, n %d, m %u, s %zu, k %ld, index %zu %zu\n",
        claim, current->text, launch.extent[0], launch.extent[1], launch.extent[2], launch.count[A],
        launch.count[B], launch.count[C], launch.n, launch.m, launch.s, launch.k, index_now[0], index_now[1]);
    exit(1);
}

static void burn(void) {
    if (--fuel < 0) siglongjmp(escape, 1);
}

static void on_trap(int number) { siglongjmp(escape, number); }

static void settle(Claim *claim) {
    for (long at = 0; claim->touches_all && !is_cut_short && at < claim->end - claim->low && at < MOST_BYTES;
         at++)
        verify(claim->is_touched[at], "a loop touches all of a span");
    claim->touches_all = false;
}

static Claim *renewed(int number, int access, const void *base) {
    settle(&claims[number]);
    claims[number] = (Claim){.access = access, .base = base};
    if (number >= claim_count) claim_count = number + 1;
    return &claims[number];
}

static bool is_in_part(void) {
    for (int d = 0; d < 3; d++)
        if (index_now[d] < first[d] || index_now[d] >= end[d]) return false;
    return true;
}

/* Gives harmless memory for an access that misses. */
static void *seen(int access, int how, const void *address, long size) {
    static _Alignas(16) char spare[MOST_BYTES];
    const long offset = before(address);
    const bool is_inside = offset >= 0 && size <= after(address);
    for (Claim *claim = claims; claim < claims + claim_count; claim++) {
        const long at = (const char *)address - claim->base;
        if (claim->access != access || (!claim->base && !is_in_part())) continue;
        if (claim->is_in_bounds) verify(is_inside, "an access is in bounds");
        if (!claim->has_span) continue;
        verify(at >= claim->low && at <= claim->end - size, "an access is in its span");
        for (long byte = at - claim->low; byte < at - claim->low + size && byte < MOST_BYTES; byte++)
            claim->is_touched[byte] = true;
    }
    for (long byte = offset; array_at(address) == B && byte < offset + size; byte++)
        if (byte >= 0 && byte < BYTES(B)) seen_by[number_now][byte] |= how;
    is_cut_short |= !is_inside && array_at(address) == B && offset < BYTES(B) && offset > -size;
    return is_inside ? (void *)address : memset(spare, 0, sizeof spare);
}

static void run_index(void) {
    fuel = FUEL;
    if (sigsetjmp(escape, 0))
        is_cut_short = true;
    else
        current->body((void *)memory[A].bytes, (void *)memory[B].bytes, (void *)memory[C].bytes, launch.n,
                      launch.m, launch.s, launch.k);
    for (Claim *claim = claims; claim < claims + claim_count; claim++) settle(claim);
}

static void run_launch(int old_contents) {
    memset(memory[B].bytes, old_contents, MOST_BYTES);
    memset(seen_by, 0, sizeof seen_by[0] * launch.extent[0] * launch.extent[1] * launch.extent[2]);
    number_now = 0;
    for (index_now[2] = 0; index_now[2] < launch.extent[2]; index_now[2]++)
        for (index_now[1] = 0; index_now[1] < launch.extent[1]; index_now[1]++)
            for (index_now[0] = 0; index_now[0] < launch.extent[0]; index_now[0]++, number_now++) run_index();
}

static bool is_sweeping;

/* For an access to b that is claimed to be certain. */
static void verify_sweep(int how, long start, long size, const long *strides, const long *low,
                         const long *high) {
    if (!is_sweeping) return;
    for (long z = low[2]; z <= high[2]; z++)
        for (long y = low[1]; y <= high[1]; y++)
            for (long x = low[0]; x <= high[0]; x++) {
                const __int128 at =
                    (__int128)x * strides[0] + (__int128)y * strides[1] + (__int128)z * strides[2] + start;
                const size_t number = (z * launch.extent[1] + y) * launch.extent[0] + x;
                verify(number < number_now, "a sweep is inside the launch");
                if (size > 0 && at >= 0 && at < BYTES(B))
                    verify(seen_by[number][at] & how, "a sweep happens");
            }
}

static void judge(void) {
    claim_count = 0;
    is_cut_short = is_sweeping = false;
    current->make_claims();
    run_launch(0);
    bool has_conflict = false;
    for (long byte = 0; byte < BYTES(B); byte++) {
        int users = 0, how = 0;
        for (size_t number = 0; number < number_now; number++) {
            if (!seen_by[number][byte]) continue;
            users++, how |= seen_by[number][byte];
            if (is_elementwise) verify(number % launch.extent[0] == byte / sizeof(int), "it is elementwise");
        }
        has_conflict |= users > 1 && how & WRITES;
        if (writes_all && !is_cut_short) verify(how & WRITES, "all is written");
    }
    if (has_own) verify(!has_conflict, "each index has its own elements");
    is_sweeping = !is_cut_short;
    current->make_claims();
    if (!writes_all || is_cut_short || has_conflict) return;
    char result[MOST_BYTES];
    memcpy(result, memory[B].bytes, MOST_BYTES);
    run_launch(1);
    if (!is_cut_short) verify(!memcmp(result, memory[B].bytes, BYTES(B)), "the old contents do not matter");
}

static long any_value(void) {
    static const long extremes[] = {-1,
                                    -2,
                                    -7,
                                    255,
                                    256,
                                    65536,
                                    1L << 30,
                                    0x7fffffff,
                                    -0x80000000L,
                                    1L << 32,
                                    (1L << 32) + 2,
                                    1L << 62,
                                    (1L << 62) + 1,
                                    0x7fffffffffffffff,
                                    -0x7fffffffffffffff - 1};
    return random() % 6 ? random() % 9 : extremes[random() % (sizeof extremes / sizeof *extremes)];
}

static void choose_launch(void) {
    launch = (Launch){{1 + random() % 7, random() % 3 ? 1 : 1 + random() % 4, random() % 9 ? 1 : 2},
                      {0},
                      (int)any_value(),
                      (unsigned)any_value(),
                      any_value(),
                      any_value()};
    if (random() % 3 == 0) launch.k = launch.s = launch.m = launch.n = (int)launch.extent[0];
    for (int array = 0; array < ARRAYS; array++)
        launch.count[array] =
            random() % 3 ? random() % (random() % 4 ? 14 : 257) : launch.extent[0] * launch.extent[1];
    for (int d = 0; d < 3; d++) {
        first[d] = random() % 3 ? 0 : random() % launch.extent[d];
        end[d] = random() % 3 ? launch.extent[d] : first[d] + 1 + random() % (launch.extent[d] - first[d]);
    }
    for (size_t at = 0; at < launch.count[A]; at++) ((int *)memory[A].bytes)[at] = (int)any_value();
    for (size_t at = 0; at < launch.count[C]; at++) memory[C].bytes[at] = (char)any_value();
}

static void judge_at_random(const Case *each, int launches) {
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = on_trap, .sa_flags = SA_NODEFER}, NULL);
    for (current = each; launches--; judge()) choose_launch();
}

/* Prints what is claimed of one launch. */
static void show(const Case *each, Launch given) {
    current = each;
    launch = given;
    for (int d = 0; d < 3; d++) first[d] = 0, end[d] = launch.extent[d];
    judge();
    printf("%s%s%s\n", is_bounded ? "B" : "-", has_own ? "O" : "-", writes_all ? "W" : "-");
}
