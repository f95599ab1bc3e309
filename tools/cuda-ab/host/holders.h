/* Who would be disturbed, or would block for ever, if a device were taken from its driver. */
#pragma once

#include "host/users.h"

/* A phrase for each, such as "python3 (pid 812)" or "a display on card0-DP-1". */
GPtrArray *device_holders(const char *address, const Users *users);

/* Who is running the NVSwitch fabric on the host, or NULL. */
char *fabric_holder(const Users *users);

/* The same as one phrase, or NULL if nobody holds it. The second takes a new look through /proc. */
char *device_holders_phrase(const char *address, const Users *users);
char *device_holders_now(const char *address);

/* The N of its /dev/nvidiaN, or -1 if it is not on that driver. */
int device_nvidia_minor(const char *address);
