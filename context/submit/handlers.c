#include "context/submit/handlers.h"

#include "context/submit/named.h"

static void start_finally(Local *local, Task *task) {
    Call *call = task->subject;
    CallExtra *extra = call_extra(call);
    if (!extra->handles) extra->handles = failure_retain(task->failure);
    if (task->failure) OBSERVE(finally_carries_failure, (local, call));
    failure_add(&call->finish->failure, task->failure);
    task->failure = NULL;
    call_task_finished(local, call);
}

static void start_on_failure(Local *local, Task *task) {
    Call *call = task->subject;
    CallExtra *extra = call_extra(call);
    extra->handles = task->failure;
    if (!extra->handles) extra->role = ROLE_SKIPPED;
    extra->may_repair = true;
    if (extra->handles) extra->handles->is_handled = true;
    if (task->detail) call_extra(call->finish->subject)->handles = failure_retain(extra->handles);
    task->failure = NULL;
    call_task_finished(local, call);
}

static void put_behind(Local *local, PendingCall pending_call, Call *call,
                       void (*start)(Local *local, Task *task)) {
    CallExtra *extra = call_extra(pending_call.call);
    extra->role = ROLE_HANDLER;
    pending_call.call->finish = call->finish;
    pending_call.call->depth = call->depth;
    pending_call.waiting++;
    call_follow_task(pending_call.call);
    pending_call_submit(local, pending_call);
    Task *above = call->finish;
    call->finish = task_new(local, NULL, start, pending_call.call);
    task_place_below(call->finish, above);
}

/* A take is refused, since it would happen before it is known whether the handler runs. */
static Failure *make_on_failure(Local *local, const gears_request *request, PendingCall *pending_call) {
    for (unsigned index = 0; request->gear && index < request->gear->data_count; index++)
        if (request->arguments[index].form >= GEARS_TAKE)
            return failure_new(GEARS_MISUSE, request->site,
                               "on_failure(%s) cannot take or peek; go on from it to a gear that does",
                               request->gear->name);
    return pending_call_make(local, request, TO_REPAIR, pending_call);
}

Failure *handlers_attach(Local *local, const gears_clauses *clauses, Call *call) {
    local->handled = call;
    PendingCall on_failure = {0}, finally = {0};
    Failure *failure = NULL;
    if (clauses->on_failure && request_gear(clauses->on_failure))
        failure = make_on_failure(local, clauses->on_failure, &on_failure);
    if (!failure && clauses->finally && request_gear(clauses->finally))
        failure = pending_call_make(local, clauses->finally, TO_HANDLE, &finally);
    local->handled = NULL;
    if (finally.call) put_behind(local, finally, call, start_finally);
    if (on_failure.call) {
        put_behind(local, on_failure, call, start_on_failure);
        call->finish->detail = finally.call != NULL;
    }
    return failure;
}
