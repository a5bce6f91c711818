/* A transfer is an internal call that waits for data gears, so that they can be sent. It has claims like any
 * call, but no body. When the data is ready and on the host, its `depart` runs at once on the thread that
 * made it ready, and needs no worker. It keeps its claims until its owner concludes it. Poison does not
 * cancel it. */
#ifndef GEARS_REMOTE_TRANSFER_H
#define GEARS_REMOTE_TRANSFER_H

#include "context/submit/claims.h"
#include "context/submit/request.h"

/* Embedded in its owner. */
typedef struct Transfer {
    Call *call;
    /* Called once. `failure`, which it takes over, is set if the call has been concluded without its data. */
    void (*depart)(struct Transfer *transfer, Failure *failure);
    bool has_departed;
} Transfer;

/* A gear of one data parameter, which stall reports show under this name. Any thread may call. */
const gears_gear *transfer_gear(const char *name, gears_mode mode);

typedef enum TransferModes {
    MODES_WITHOUT_PASS, /* its modes, with no `pass` */
    MODES_ALL_PASS,     /* each `pass in` or `pass inout`, as it reads or writes */
    MODES_ALL_IN        /* each `in` */
} TransferModes;

/* A gear with the name and the data parameters of another. Any thread may call. */
const gears_gear *transfer_gear_like(const gears_gear *gear, TransferModes modes);

/* Claims what `resolved_arguments` has for each data parameter; one with no data claims nothing. `parent` has
 * a count for the transfer, or is NULL. The caller submits the result. */
PendingCall transfer_make_call(Transfer *transfer, const gears_gear *gear, const gears_site *site,
                               const Resolved *resolved_arguments, Task *parent);

bool call_is_transfer(const Call *call);
void transfer_depart(Call *call);

/* Takes over the failure, which may be NULL. Does nothing if the call has been concluded. */
void transfer_conclude(Transfer *transfer, Failure *failure);

/* What it has claimed of its first parameter; nothing if the call has been concluded. */
Resolved transfer_value(const Transfer *transfer);

/* A reference to the failure that poisoned some of what the call claims, or NULL. */
Failure *transfer_find_poison(const Transfer *transfer);

/* Calls `hand_on` with what a ready call holds, and then releases its claims behind whatever that claimed. */
void call_hand_on(Call *call, void (*hand_on)(const Resolved *resolved_arguments, void *argument),
                  void *argument);

#endif
