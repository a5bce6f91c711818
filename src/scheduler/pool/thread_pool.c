#include "scheduler/pool/thread_pool.h"

#include "base/containers/list.h"
#include "scheduler/pool/threads.h"
#include "scheduler/worker/worker.h"

#include <pthread.h>
#include <string.h>

typedef struct Crew {
    pthread_mutex_t lock;
    int count, parked_count; /* a thread counts from when it is about to be started */
    int extra_count;         /* those that crew_reserve_thread has allowed */
    Thread *spares;
    Berth *parked;
    Worker *first_unplayed, *last_unplayed;
} Crew;

static Crew crew = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void hand(Thread *thread, Worker *worker) {
    thread->given = worker;
    sem_post(&thread->wake);
}

static void add_spare(Thread *thread) {
    thread->next = crew.spares;
    crew.spares = thread;
}

static Thread *take_spare(void) {
    Thread *thread = crew.spares;
    if (thread) crew.spares = thread->next;
    return thread;
}

static Thread *take_resting(Worker *worker) {
    Thread *thread = worker->resting;
    worker->resting = NULL;
    return thread;
}

static Thread *unpark(Berth *berth) {
    ASSUME(berth->link);
    LIST_LEAVE(berth);
    crew.parked_count--;
    return berth->thread;
}

static Thread *take_any(void) {
    Thread *thread = take_spare();
    for (int index = 0; !thread && index < worker_count(); index++)
        thread = take_resting(runtime.workers[index]);
    return !thread && crew.parked && crew.parked_count == crew.count ? unpark(crew.parked) : thread;
}

static void settle_and_unlock(void) {
    for (Thread *thread; crew.first_unplayed && (thread = take_any());) {
        Worker *worker = crew.first_unplayed;
        crew.first_unplayed = worker->next_unplayed;
        hand(thread, worker);
    }
    pthread_mutex_unlock(&crew.lock);
}

static void play(Thread *thread) {
    crew_await(thread);
    worker_serve(thread);
}

/* The lock is held throughout, since the threads that come meanwhile need to know the result. */
Failure *crew_ensure(void) {
    pthread_mutex_lock(&crew.lock);
    Thread *thread = NULL;
    const int error = crew.count ? 0 : thread_start(play, &thread);
    if (thread) {
        crew.count = 1;
        add_spare(thread);
    }
    pthread_mutex_unlock(&crew.lock);
    return error ? failure_new(GEARS_NO_MEMORY, NULL, "cannot start a thread: %s", strerror(error)) : NULL;
}

void crew_count_borrower(int change) {
    pthread_mutex_lock(&crew.lock);
    crew.count += change;
    settle_and_unlock();
}

/* An embedding program's own thread counts against the bound too. */
bool crew_reserve_thread(Worker *worker) {
    pthread_mutex_lock(&crew.lock);
    if (!worker->resting) worker->resting = take_spare();
    const bool may_start = !worker->resting && crew.extra_count < worker_count() - 2 + runtime.is_standalone;
    crew.extra_count += may_start;
    const bool has_thread = worker->resting || may_start || crew.first_unplayed;
    pthread_mutex_unlock(&crew.lock);
    return has_thread;
}

void crew_give(Worker *worker) {
    pthread_mutex_lock(&crew.lock);
    Thread *thread = worker->resting ? take_resting(worker) : take_spare();
    crew.count += !thread;
    pthread_mutex_unlock(&crew.lock);
    const int error = thread ? 0 : thread_start(play, &thread);
    if (!error) {
        hand(thread, worker);
        return;
    }
    thread_report_shortage(error);
    pthread_mutex_lock(&crew.lock);
    crew.count--;
    worker->next_unplayed = NULL;
    *(crew.first_unplayed ? &crew.last_unplayed->next_unplayed : &crew.first_unplayed) = worker;
    crew.last_unplayed = worker;
    settle_and_unlock();
}

void crew_rest(Thread *thread, Worker *worker) {
    pthread_mutex_lock(&crew.lock);
    if (thread && runtime.is_stopping) {
        hand(thread, NULL);
    } else if (thread) {
        if (worker->resting) add_spare(worker->resting);
        worker->resting = thread;
    }
    settle_and_unlock();
}

void crew_stand_by(Thread *thread) {
    pthread_mutex_lock(&crew.lock);
    if (runtime.is_stopping)
        hand(thread, NULL);
    else
        add_spare(thread);
    settle_and_unlock();
}

bool crew_park(Berth *berth) {
    pthread_mutex_lock(&crew.lock);
    const bool parks = !berth->is_over;
    if (parks) {
        LIST_PUSH(&crew.parked, berth);
        crew.parked_count++;
    }
    pthread_mutex_unlock(&crew.lock);
    return parks;
}

void crew_accept(Thread *thread) { thread_set_worker(thread, thread->given); }

void crew_await(Thread *thread) {
    semaphore_wait(&thread->wake);
    crew_accept(thread);
}

bool crew_resume(Berth *berth, Worker *worker) {
    pthread_mutex_lock(&crew.lock);
    Thread *thread = berth->link ? unpark(berth) : NULL;
    berth->is_over = true;
    pthread_mutex_unlock(&crew.lock);
    if (thread) hand(thread, worker);
    return thread;
}

void crew_stop(void) {
    pthread_mutex_lock(&crew.lock);
    for (Thread *thread; (thread = take_spare());) hand(thread, NULL);
    for (int index = 0; index < worker_count(); index++)
        if (runtime.workers[index]->resting) hand(take_resting(runtime.workers[index]), NULL);
    pthread_mutex_unlock(&crew.lock);
}

void crew_forget(bool is_playing) {
    crew = (Crew){.lock = PTHREAD_MUTEX_INITIALIZER, .count = is_playing};
    for (int index = 0; runtime.is_running && index < worker_count(); index++)
        runtime.workers[index]->resting = NULL;
}
