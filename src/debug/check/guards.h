/* Making and ending guards and their bans, as bodies begin, hand data on, wait and end. See records.h, whose
 * lock all of these need. */
#ifndef GEARS_GUARDS_H
#define GEARS_GUARDS_H

#include "debug/check/records.h"

/* For a data parameter of a body that is beginning. */
Guard *guards_enter(CheckedBody *body, Data *data);
Guard *guards_find(const CheckedBody *body, const Data *data);

/* For a paused body. */
void guards_ban(CheckedBody *body, Data *data, const Handover *handover);

/* A touch has found these bytes settled. */
void guards_allow(CheckedBody *body, const Range *range, bool is_write);

/* Disarms the data gear, because another gear or a device is about to use it. */
void guards_lift(const Data *data);

void guards_resume(CheckedBody *body);

/* The first pauses the body and ends its bans, and one of the others follows. After a gears_wait the body
 * keeps only the guards of its parameters. At its end it drops them all. */
void guards_end_bans(CheckedBody *body);
void guards_take_back(CheckedBody *body);
void guards_drop_all(CheckedBody *body);

#endif
