#include "context/task/observer.h"

_Atomic(const Observer *) observers[MOST_OBSERVERS + 1];

void observers_add(const Observer *observer) {
    int count = 0;
    while (observers[count]) count++;
    observers[count] = observer;
}

void observers_clear(void) {
    for (int index = 0; index < MOST_OBSERVERS; index++) observers[index] = NULL;
}
