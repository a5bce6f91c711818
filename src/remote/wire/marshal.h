/* Naming gears, places in the program and types to a rank that has the same binary at another address.
 * Any thread may call. */
#ifndef GEARS_REMOTE_MARSHAL_H
#define GEARS_REMOTE_MARSHAL_H

#include "remote/wire/message.h"

/* Of the program, and of the shared object that this library is in, if it is in one. */
uint64_t marshal_build_id(void);

/* False for a gear that was made at run time, as a plan's is. */
bool marshal_knows_gear(const gears_gear *gear);

/* The gear is known. Reading it ends the job if its shared object is not loaded here. */
void message_add_gear(Message *message, const gears_gear *gear, const gears_site *site);
const gears_gear *inbound_read_gear(Inbound *inbound, const gears_site **site);

void message_add_type(Message *message, const gears_type *type);
const gears_type *inbound_read_type(Inbound *inbound);

/* What these readers give has static storage, and so has this. */
const gears_site *marshal_intern_site(gears_site site);
const gears_type *marshal_intern_type(const gears_type *type);

#endif
