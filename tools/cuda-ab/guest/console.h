/* Records the end of a guest's serial console, in the background. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

typedef struct console Console;

/* Takes the fd. If the guest says that it is dead, the agent's socket is shut, which ends any wait.
 */
Console *console_record(int fd, int agent);

/* Waits for QEMU to hang up, which it does as it exits. Returns the text, and frees the console. */
GBytes *console_finish(Console *console, struct deadline deadline);
