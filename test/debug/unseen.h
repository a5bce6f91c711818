/* Accesses that the generator cannot see. */
#ifndef UNSEEN_H
#define UNSEEN_H

#include <stddef.h>

extern int *volatile alias;

int read_unseen(size_t at);
void write_unseen(size_t at);

#endif
