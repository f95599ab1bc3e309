/* libvirt's calls have no time limit, so each is made in a thread that can be left behind. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

struct caller {
    void *owner;                  /* what each call is given */
    void (*unblock)(void *owner); /* helps a late call to come back, or is NULL */
    bool stuck;                   /* a call never came back, and still uses the owner */
    int code;                     /* the last failure's virErrorNumber */
    char *failure;
    bool (*call)(void *owner);
    int returned; /* an eventfd */
};

/* Starts the library too. */
void caller_init(struct caller *caller, void *owner, void (*unblock)(void *owner));

/* what: "start the guest". */
bool caller_run(struct caller *caller, bool (*call)(void *owner), const char *what,
                struct deadline deadline, GError **error);

/* False if a call is stuck, and so the owner must never be freed. */
bool caller_finish(struct caller *caller);
