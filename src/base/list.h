/* Intrusive lists that a record can leave in constant time. It has a pointer to the next record, and a link:
 * the address of the pointer that leads to it. The caller locks. */
#ifndef GEARS_LIST_H
#define GEARS_LIST_H

#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `next` and `link` are the members' names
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
// NOLINTEND(bugprone-macro-parentheses)

/* For a record whose members are called `next` and `link`. */
#define LIST_PUSH(head, record) LIST_PUSH_BY(head, record, next, link)
#define LIST_LEAVE(record) LIST_LEAVE_BY(record, next, link)

#endif
