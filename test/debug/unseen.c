/* Accesses through a global in a C file, which no touch covers. */
#include "unseen.h"

int *volatile alias;

int read_unseen(size_t at) { return alias[at]; } /* MARK read */
void write_unseen(size_t at) { alias[at] = 7; }  /* MARK write */
