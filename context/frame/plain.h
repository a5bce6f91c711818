/* Claims on *plain memory*, which is in no data gear: locals, globals, and what malloc gives.
 *
 * A frame that makes any has one Data that spans all addresses, so each claim is a section of that, and they
 * conflict by their bytes. Its *extents* are the parts that are in use, where a touch has to look. Each is a
 * whole local, or reaches from a pointer to the end of what was claimed through it. The Data ends with the
 * last. Only the frame's thread touches any of this. */
#ifndef GEARS_PLAIN_H
#define GEARS_PLAIN_H

#include "base/containers/treap.h"
#include "context/frame/frame.h"
#include "context/gears_memory.h"

/* No object lies outside these. The first is aligned, so that offsets are as aligned as addresses. */
#define PLAIN_ADDRESSES ((Interval){4096, (uintptr_t)PTRDIFF_MAX / 2 + 1})

typedef struct PlainExtent {
    TreapNode node;
    struct PlainExtent *next, **link; /* no link for a local's, which ends with its block */
    size_t claimed_at;                /* gears_plain_claims, after the last claim */
    gears_site site;                  /* of that */
} PlainExtent;

struct Plain {
    Plain *outer;
    const Frame *frame;
    Data *data;
    TreapNode *extents;
    PlainExtent *latest; /* those that end with a function, in order of `claimed_at` */
};

/* The running frame's, or NULL. */
ALWAYS_INLINE Plain *plain_of(const Local *local) {
    return UNLIKELY(local->plain) && local->plain->frame == local->frame ? local->plain : NULL;
}

ALWAYS_INLINE Interval extent_addresses(const PlainExtent *extent) {
    return (Interval){extent->node.start, extent->node.end};
}

/* Before a claim within these addresses. Returns the Data to claim. */
Data *plain_extend(Local *local, Interval addresses, bool is_local, const gears_site *site);

/* An extent that overlaps these addresses, or NULL. */
PlainExtent *plain_find(const Plain *plain, Interval addresses);

/* Takes these addresses out of an extent. With the last, the Plain is freed, and its Data outlasts its
 * claims.
 */
void plain_remove(Local *local, PlainExtent *extent, Interval addresses);

/* Whether the running frame may write all of its plain memory. It may wrongly say no. */
bool plain_is_settled(Local *local);

#endif
