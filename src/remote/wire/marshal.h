/* Writes and reads references to gears, source lines and types. The other rank runs the same binary, but at
 * another address. Any thread may call. */
#ifndef GEARS_REMOTE_MARSHAL_H
#define GEARS_REMOTE_MARSHAL_H

#include "remote/wire/message.h"

/* Of the program, and of the shared object that this library is in, if it is in one. */
uint64_t marshal_build_id(void);

/* False for a gear that was made at run time, as a plan's is. */
bool marshal_knows_gear(const gears_gear *gear);

/* marshal_knows_gear must hold. Reading a gear ends the job if its shared object is not loaded here. */
void message_add_gear(Message *message, const gears_gear *gear, const gears_site *site);
const gears_gear *inbound_read_gear(Inbound *inbound, const gears_site **site);

void message_add_type(Message *message, const gears_type *type);
const gears_type *inbound_read_type(Inbound *inbound);

/* These give a copy with static storage, as the readers above do. */
const gears_site *marshal_intern_site(gears_site site);
const gears_type *marshal_intern_type(const gears_type *type);

#endif
