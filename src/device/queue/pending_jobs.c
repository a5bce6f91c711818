#include "device/queue/pending_jobs.h"

#include "device/job_inbox.h"

#include <stdlib.h>
#include <string.h>

static struct { PendingJob *oldest, *newest; } completed;

PendingJob *pending_job_create(DeviceJob *job) {
    PendingJob *pending = malloc(sizeof *pending);
    if (pending)
        *pending = (PendingJob){.job = job, .references = 1};
    else
        job_inbox_finish(job, "out of memory");
    return pending;
}

void pending_job_fail(PendingJob *pending, const Problem *problem) {
    if (pending->has_failed) return;
    pending->has_failed = true;
    pending->error = strdup(problem->text);
}

void pending_job_release(PendingJob *pending) {
    if (--pending->references) return;
    pending->next = NULL;
    *(completed.oldest ? &completed.newest->next : &completed.oldest) = pending;
    completed.newest = pending;
}

void pending_jobs_note_end(Command *command, const Problem *failure) {
    if (command->pending) {
        if (failure) pending_job_fail(command->pending, failure);
        pending_job_release(command->pending);
    }
    for (PendingJob *waiter; (waiter = command->waiters); pending_job_release(waiter))
        command->waiters = waiter->next;
}

static void complete(PendingJob *pending) {
    Command *conflict = pending->find_conflict ? pending->find_conflict(pending) : NULL;
    if (conflict) {
        pending_job_retain(pending);
        pending->next = conflict->waiters;
        conflict->waiters = pending;
        return;
    }
    job_inbox_finish(pending->job, pending->has_failed && !pending->error ? "out of memory" : pending->error);
    free(pending->error);
    free(pending);
}

bool pending_jobs_complete(void) {
    bool has_completed = completed.oldest != NULL;
    for (PendingJob *pending; (pending = completed.oldest); complete(pending))
        completed.oldest = pending->next;
    return has_completed;
}
