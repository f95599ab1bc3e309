/* The host kernel's messages during a run. */
#pragma once

#include "compare/result.h"

#define HOST_LOG "host-kernel.log"

/* Returns a descriptor that is past all that has been logged so far, or -1 if we may not read. */
int host_log_open(void);

/* Attaches what has been logged since to the last side, if the run did not pass. */
void host_log_attach(int log, Result *result);
