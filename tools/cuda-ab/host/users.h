/* Which processes have device nodes open: one look through /proc, to be asked many times. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct user {
    pid_t pid;
    char *node;   /* "/dev/nvidia0", as that process calls it */
    dev_t device; /* which holds even where a container has renamed the node; 0 if unknown */
};

typedef struct users {
    GArray *open;  /* struct user */
    bool complete; /* false if some process could not be looked into, as without root */
} Users;

Users *users_scan(void);
void users_free(Users *users);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Users, users_free)

/* "python3 (pid 812)", or "the VM web-1 (pid 4410)". */
char *process_describe(pid_t pid);
