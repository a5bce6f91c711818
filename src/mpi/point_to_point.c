/* The sends and receives of link.h, and the MPI requests of all unfinished operations.
 *
 * One receive, from any rank, serves all headers, so the cost of a poll and a rank's memory do not grow with
 * the number of ranks. A header that does not fit it goes in full fragments and a last, shorter one. The
 * unfinished sends to one rank are limited, since a poll tests each; the others wait here in order. */
#include "base/memory.h"
#include "mpi/session.h"

#include <string.h>

enum { FRAGMENT_BYTES = 8192, MOST_SENDS_TO_A_RANK = 32, NOT_A_SEND = -1 };

typedef struct PendingSend {
    struct PendingSend *next;
    const void *bytes;
    int count, tag;
    RequestGroup *requests;
} PendingSend;

typedef struct Peer {
    int sends_under_way;
    PendingSend *first_waiting, *last_waiting;
    char *fragments;
    size_t fragment_bytes;
} Peer;

typedef struct PendingRequest {
    RequestGroup *requests;
    int sends_to;
} PendingRequest;

static struct {
    Peer *peers;
    MPI_Request receive;
    bool is_receiving;
    char fragment[FRAGMENT_BYTES];
    /* These four have `capacity` elements. */
    MPI_Request *requests;
    PendingRequest *operations, *finished;
    int *indices;
    int count, capacity, closed_ended_count;
} link;

void point_to_point_open(void) {
    link.peers = memory_new((size_t)session.rank_count * sizeof(Peer));
    MPI_Recv_init(link.fragment, FRAGMENT_BYTES, MPI_BYTE, MPI_ANY_SOURCE, TAG_HEADER, session.ranks,
                  &link.receive);
}

void point_to_point_close(void) {
    if (link.is_receiving) {
        MPI_Cancel(&link.receive);
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it is persistent
        MPI_Wait(&link.receive, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&link.receive);
    link.is_receiving = false;
    memory_free(link.peers);
    link.peers = NULL;
}

static MPI_Request *track(PendingRequest operation) {
    if (link.count == link.capacity) {
        const size_t capacity = (size_t)(link.capacity = 2 * link.capacity + 16);
        link.requests = memory_resize(link.requests, capacity * sizeof(MPI_Request));
        link.operations = memory_resize(link.operations, capacity * sizeof(PendingRequest));
        link.finished = memory_resize(link.finished, capacity * sizeof(PendingRequest));
        link.indices = memory_resize(link.indices, capacity * sizeof(int));
    }
    operation.requests->unfinished++;
    link.closed_ended_count += !operation.requests->is_open_ended;
    link.operations[link.count] = operation;
    return &link.requests[link.count++];
}

MPI_Request *point_to_point_track(RequestGroup *requests) {
    return track((PendingRequest){requests, NOT_A_SEND});
}

bool link_is_busy(void) { return link.closed_ended_count; }

/* ---- Sending ---- */

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): link_poll waits for the requests
static void start_send(int rank, const PendingSend *send) {
    MPI_Request request;
    int is_done = 0;
    MPI_Isend(send->bytes, send->count, MPI_BYTE, rank, send->tag, session.ranks, &request);
    if (send->tag == TAG_HEADER) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    if (is_done) return;
    *track((PendingRequest){send->requests, rank}) = request;
    link.peers[rank].sends_under_way++;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void send_in_turn(int rank, PendingSend send) {
    Peer *peer = &link.peers[rank];
    if (!peer->first_waiting && peer->sends_under_way < MOST_SENDS_TO_A_RANK) {
        start_send(rank, &send);
        return;
    }
    PendingSend *waiting = memcpy(memory_resize(NULL, sizeof send), &send, sizeof send);
    *(peer->first_waiting ? &peer->last_waiting->next : &peer->first_waiting) = waiting;
    peer->last_waiting = waiting;
    send.requests->unfinished++;
}

static void start_waiting_sends(int rank) {
    Peer *peer = &link.peers[rank];
    for (PendingSend *send; (send = peer->first_waiting) && peer->sends_under_way < MOST_SENDS_TO_A_RANK;) {
        peer->first_waiting = send->next;
        start_send(rank, send);
        request_group_seal(send->requests);
        memory_free(send);
    }
}

void link_send_header(int rank, const void *bytes, size_t count, RequestGroup *requests) {
    for (size_t at = 0; at <= count; at += FRAGMENT_BYTES)
        send_in_turn(rank, (PendingSend){NULL, (const char *)bytes + at, piece_of(count - at, FRAGMENT_BYTES),
                                         TAG_HEADER, requests});
}

void link_send_body(int rank, const void *bytes, size_t count, RequestGroup *requests) {
    for (size_t at = 0; at < count; at += session.piece)
        send_in_turn(rank, (PendingSend){NULL, (const char *)bytes + at, piece_of(count - at, session.piece),
                                         TAG_BODY, requests});
}

/* ---- Receiving ---- */

void link_receive_body(int rank, void *bytes, size_t count, RequestGroup *requests) {
    for (size_t at = 0; at < count; at += session.piece)
        MPI_Irecv((char *)bytes + at, piece_of(count - at, session.piece), MPI_BYTE, rank, TAG_BODY,
                  session.ranks, point_to_point_track(requests));
}

static void add_fragment(int rank, size_t count, void (*receive)(int rank, const void *bytes, size_t count)) {
    Peer *peer = &link.peers[rank];
    peer->fragments = memory_resize(peer->fragments, peer->fragment_bytes + count);
    memcpy(peer->fragments + peer->fragment_bytes, link.fragment, count);
    peer->fragment_bytes += count;
    if (count == FRAGMENT_BYTES) return;
    receive(rank, peer->fragments, peer->fragment_bytes);
    memory_free(peer->fragments);
    peer->fragments = NULL;
    peer->fragment_bytes = 0;
}

/* The receive is started again only by the next poll, so that it does not delay an answer. */
static bool has_fragment(MPI_Status *status) {
    int has_arrived = 0;
    if (!link.is_receiving) MPI_Start(&link.receive);
    MPI_Test(&link.receive, &has_arrived, status);
    link.is_receiving = !has_arrived;
    return has_arrived;
}

static void take_fragment(const MPI_Status *status,
                          void (*receive)(int rank, const void *bytes, size_t count)) {
    int count = 0;
    MPI_Get_count(status, MPI_BYTE, &count);
    if (count == FRAGMENT_BYTES || link.peers[status->MPI_SOURCE].fragments)
        add_fragment(status->MPI_SOURCE, (size_t)count, receive);
    else
        receive(status->MPI_SOURCE, link.fragment, (size_t)count);
}

/* Moves the operations that have finished to link.finished, and gives how many. */
static int collect_finished(void) {
    int finished_count = 0, kept = 0;
    if (link.count)
        MPI_Testsome(link.count, link.requests, &finished_count, link.indices, MPI_STATUSES_IGNORE);
    if (!finished_count) return 0;
    for (int index = 0; index < link.count; index++)
        if (link.requests[index] == MPI_REQUEST_NULL) {
            link.finished[index - kept] = link.operations[index];
        } else {
            link.requests[kept] = link.requests[index];
            link.operations[kept++] = link.operations[index];
        }
    finished_count = link.count - kept;
    link.count = kept;
    return finished_count;
}

static bool poll_operations(void) {
    bool has_moved = false;
    for (int index = 0, count = collect_finished(); index < count; index++) {
        const PendingRequest operation = link.finished[index];
        has_moved |= !operation.requests->is_open_ended;
        link.closed_ended_count -= !operation.requests->is_open_ended;
        if (operation.sends_to != NOT_A_SEND) {
            link.peers[operation.sends_to].sends_under_way--;
            start_waiting_sends(operation.sends_to);
        }
        request_group_seal(operation.requests);
    }
    return has_moved;
}

/* Sends are finished first, so that a reply can reuse the memory of its request while that is in the
 * cache. */
bool link_poll(void (*receive)(int rank, const void *bytes, size_t count)) {
    MPI_Status status;
    const bool has_arrived = has_fragment(&status), has_finished = poll_operations();
    if (has_arrived) take_fragment(&status, receive);
    return has_arrived || has_finished;
}
