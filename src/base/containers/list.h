/* Intrusive lists and queues, which a record can leave in constant time. The caller locks.
 *
 * A record has two members: `next` points to the next record, and `link` to the pointer that points to this
 * one. A list is a pointer to its first record, and grows at the front. A queue grows at the back. Both are
 * empty when zero, and are walked by `next`. */
#ifndef GEARS_LIST_H
#define GEARS_LIST_H

#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type, and `next` and `link` are the members' names
#define LIST_PUSH_BY(head, record, next, link)                                                               \
    do {                                                                                                     \
        (record)->next = *(head);                                                                            \
        (record)->link = (head);                                                                             \
        if ((record)->next) (record)->next->link = &(record)->next;                                          \
        *(head) = (record);                                                                                  \
    } while (0)

/* Its link is then NULL. */
#define LIST_LEAVE_BY(record, next, link)                                                                    \
    do {                                                                                                     \
        *(record)->link = (record)->next;                                                                    \
        if ((record)->next) (record)->next->link = (record)->link;                                           \
        (record)->link = NULL;                                                                               \
    } while (0)

/* `end` is the address of the last record's `next`, unless the queue is empty. */
#define QUEUE_OF(Type)                                                                                       \
    struct {                                                                                                 \
        Type *first, **end;                                                                                  \
    }

#define QUEUE_APPEND_BY(queue, record, next, link)                                                           \
    do {                                                                                                     \
        (record)->next = NULL;                                                                               \
        (record)->link = (queue)->first ? (queue)->end : &(queue)->first;                                    \
        *(record)->link = (record);                                                                          \
        (queue)->end = &(record)->next;                                                                      \
    } while (0)

#define QUEUE_LEAVE_BY(queue, record, next, link)                                                            \
    do {                                                                                                     \
        if (!(record)->next) (queue)->end = (record)->link;                                                  \
        LIST_LEAVE_BY(record, next, link);                                                                   \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

/* For a record whose members are called `next` and `link`. `record` must not be read from the list itself, as
 * in LIST_LEAVE(queue.first), since it is evaluated more than once. */
#define LIST_PUSH(head, record) LIST_PUSH_BY(head, record, next, link)
#define LIST_LEAVE(record) LIST_LEAVE_BY(record, next, link)
#define QUEUE_APPEND(queue, record) QUEUE_APPEND_BY(queue, record, next, link)
#define QUEUE_LEAVE(queue, record) QUEUE_LEAVE_BY(queue, record, next, link)

#endif
