#include "debug/check/records.h"

_Thread_local CheckedBody *body_current;

static SpinLock lock;

void records_lock(void) { spin_lock(&lock); }
void records_unlock(void) { spin_unlock(&lock); }
