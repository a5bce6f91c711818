/* Claims run together if their modes are equal, so each reduce(combine, identity) gets a mode of its own. */
#include "context/gears_context.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CUSTOM_REDUCERS = UINT8_MAX - GEARS_REDUCE_CUSTOM + 1 };

void gears_register_reducer(gears_parameter *parameter) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const gears_reduction *known[MOST_CUSTOM_REDUCERS];
    const gears_reduction *reduction = parameter->reduction;
    pthread_mutex_lock(&lock);
    int number = 0;
    while (number < MOST_CUSTOM_REDUCERS && known[number] &&
           (strcmp(known[number]->name, reduction->name) != 0 ||
            known[number]->element_size != reduction->element_size))
        number++;
    if (number == MOST_CUSTOM_REDUCERS) {
        fprintf(stderr, "gears: a program can reduce by %d functions, and '%s' is one more\n", number,
                reduction->name);
        exit(EXIT_FAILURE);
    }
    known[number] = reduction;
    pthread_mutex_unlock(&lock);
    parameter->mode = (gears_mode)(GEARS_REDUCE_CUSTOM + number);
}
