#include "trace/family.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/spin.h"

#include <stdlib.h>

enum { NAME_BITS = 17, NAME_SLOTS = 1 << NAME_BITS, NAMES_A_TABLE = NAME_SLOTS / 2, ENDS_A_NAME = 16 };

struct Family {
    SpinLock lock;
    bool is_closed;
    /* While it is open, less than that by the number started; and those who leave by a seat of the crowd
     * count there instead. So it is positive only once it is closed. */
    _Atomic(int64_t) staying;
    _Atomic(Crowd *) crowd; /* has the ends beyond the first MOST_SOURCES */
    Sources ends;
    Family *parent;
    gears_task name;
};

typedef struct Named {
    gears_task name;
    Sources ends;
} Named;

/* When the newer table is full, the older is dropped. */
static struct {
    SpinLock lock;
    Named *newer, *older;
    size_t count;
} names;

static Named *slot_for(Named *table, gears_task name) {
    size_t index = scatter(name) >> (64 - NAME_BITS);
    while (table[index].name && table[index].name != name) index = (index + 1) % NAME_SLOTS;
    return &table[index];
}

static void age_names(void) {
    for (size_t index = 0; names.older && index < NAME_SLOTS; index++) sources_free(&names.older[index].ends);
    memory_free(names.older);
    names.older = names.newer;
    names.newer = NULL;
    names.count = 0;
}

static void remember(Family *family) {
    Named named = {.name = family->name};
    sources_include_all(&named.ends, &family->ends, ARROW_AFTER);
    sources_thin(&named.ends, ENDS_A_NAME);
    spin_lock(&names.lock);
    if (names.count == NAMES_A_TABLE) age_names();
    if (!names.newer) names.newer = calloc(NAME_SLOTS, sizeof(Named));
    names.count += names.newer != NULL;
    if (names.newer)
        *slot_for(names.newer, named.name) = named;
    else
        sources_free(&named.ends);
    spin_unlock(&names.lock);
}

void family_find_named(gears_task name, Sources *found) {
    spin_lock(&names.lock);
    if (names.newer) sources_include_all(found, &slot_for(names.newer, name)->ends, ARROW_AFTER);
    if (names.older) sources_include_all(found, &slot_for(names.older, name)->ends, ARROW_AFTER);
    spin_unlock(&names.lock);
}

void family_forget_names(void) {
    spin_lock(&names.lock);
    age_names();
    age_names();
    spin_unlock(&names.lock);
}

static Family *family_new(Family value) {
    Family *family = memory_resize(NULL, sizeof *family);
    *family = value;
    return family;
}

Family *family_named(Family *parent, gears_task name) {
    return family_new((Family){.is_closed = true, .staying = 1, .parent = parent, .name = name});
}

Family *children_add(Children *children) {
    if (!children->family) children->family = family_new((Family){0});
    children->started++;
    return children->family;
}

void family_prefetch(const Family *family) {
    if (!family) return;
    prefetch_for_write(family);
    prefetch_for_write(&family->ends.last);
}

void children_join(Children *children, Sources *found) {
    Family *family = children->family;
    if (!family) return;
    spin_lock(&family->lock);
    if (family->crowd) crowd_gather(family->crowd, &family->ends);
    sources_include_all(found, &family->ends, ARROW_JOIN);
    sources_empty(&family->ends);
    spin_unlock(&family->lock);
}

/* Frees it, and gives its parent. */
static Family *dissolve(Family *family, Sources *ends) {
    Family *parent = family->parent;
    if (family->crowd) crowd_gather(family->crowd, &family->ends);
    if (family->name) remember(family);
    sources_absorb(ends, &family->ends);
    crowd_free(family->crowd);
    memory_free(family);
    return parent;
}

/* Gives whether the seat has counted the member. */
static bool leave_by_seat(Crowd *crowd, Sources *ends) {
    Seat *seat = crowd_take_seat(crowd);
    sources_absorb(&seat->sources, ends);
    const bool is_counted = seat->is_open;
    seat->visits += is_counted;
    seat_leave(seat);
    return is_counted;
}

static void leave_ends(Family *family, Sources *ends) {
    spin_lock(&family->lock);
    sources_absorb(&family->ends, ends);
    /* A recursion brings many ends with few members, which are no crowd. */
    const int64_t staying = family->staying;
    const bool is_crowded = family->ends.count == MOST_SOURCES && llabs(staying) >= CROWD_BEGINS_AT;
    if (is_crowded && !family->crowd) {
        Crowd *crowd = crowd_new();
        if (!family->is_closed) crowd_open(crowd);
        family->crowd = crowd;
    }
    spin_unlock(&family->lock);
}

static void leave(Family *family, Sources *ends) {
    for (; family; family = dissolve(family, ends)) {
        Crowd *crowd = family->crowd;
        if (!crowd)
            leave_ends(family, ends);
        else if (leave_by_seat(crowd, ends))
            return;
        if (atomic_fetch_sub(&family->staying, 1) != 1) return;
    }
    sources_free(ends);
}

void children_close(Children *children, Family *parent, Sources *ends) {
    Family *family = children->family;
    if (family) {
        /* So that a task that starts its own successor for ever stays small. */
        while (parent && parent->staying == 1 && !parent->name) parent = dissolve(parent, ends);
        spin_lock(&family->lock);
        family->parent = parent;
        family->is_closed = true;
        const uint64_t left_by_seat = family->crowd ? crowd_close(family->crowd) : 0;
        family->staying += (int64_t)(children->started - left_by_seat) + 1;
        spin_unlock(&family->lock);
    }
    *children = (Children){0};
    leave(family ? family : parent, ends);
}
