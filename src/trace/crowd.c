#include "trace/crowd.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/belongings.h"

enum { MOST_SEATS = 128, OTHER_THREADS = 2 };

struct Crowd {
    size_t seat_count;
    Seat seats[];
};

static atomic_size_t seats_needed = 1;

void crowd_expect(int worker_count) {
    seats_needed = smaller((size_t)worker_count + OTHER_THREADS, MOST_SEATS);
}

Crowd *crowd_new(void) {
    const size_t count = seats_needed;
    Crowd *crowd = memory_new(sizeof *crowd + count * sizeof(Seat));
    crowd->seat_count = count;
    return crowd;
}

void crowd_free(Crowd *crowd) {
    for (size_t index = 0; crowd && index < crowd->seat_count; index++)
        sources_free(&crowd->seats[index].sources);
    memory_free(crowd);
}

static Seat *take(Crowd *crowd, size_t index) {
    spin_lock(&crowd->seats[index].lock);
    return &crowd->seats[index];
}

Seat *crowd_take_seat(Crowd *crowd) { return take(crowd, own_thread_state()->number % crowd->seat_count); }

static uint64_t set_open(Crowd *crowd, bool is_open) {
    uint64_t visits = 0;
    for (size_t index = 0; index < crowd->seat_count; index++) {
        Seat *seat = take(crowd, index);
        visits += seat->visits;
        seat->visits = 0;
        seat->is_open = is_open;
        seat_leave(seat);
    }
    return visits;
}

void crowd_open(Crowd *crowd) { set_open(crowd, true); }
uint64_t crowd_close(Crowd *crowd) { return set_open(crowd, false); }

/* Holds the latest back. */
static void gather_seat(Seat *seat, Source *latest, Sources *all) {
    const Source *items = sources_items(&seat->sources);
    for (unsigned at = 0; at < seat->sources.count; at++) {
        const Source earlier = items[at].time > latest->time ? *latest : items[at];
        if (items[at].time > latest->time) *latest = items[at];
        if (earlier.lane) sources_add(all, earlier);
    }
    sources_empty(&seat->sources);
}

void crowd_gather(Crowd *crowd, Sources *all) {
    Source latest = {0};
    for (size_t index = 0; index < crowd->seat_count; index++) {
        Seat *seat = take(crowd, index);
        gather_seat(seat, &latest, all);
        seat_leave(seat);
    }
    if (latest.lane) sources_add(all, latest);
}
