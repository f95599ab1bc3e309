/* The host's half of agent/common/frame.h. Nothing that the guest sends is trusted. */
#pragma once

#include "agent/common/process.h"
#include "base/error.h"

bool channel_await_hello(int fd, struct deadline deadline, GError **error);

/* Returns the file's path in the guest. */
char *channel_put(int fd, const char *path, struct deadline deadline, GError **error);

bool channel_run(int fd, char *const argv[], struct deadline deadline, output_fn receive,
                 void *context, struct ending *ending, GError **error);
