/* The host's half of agent/common/frame.h. Nothing that the guest sends is trusted. */
#pragma once

#include "agent/common/frame.h"
#include "agent/common/process.h"
#include "base/error.h"

bool channel_await_hello(int fd, struct deadline deadline, GError **error);

/* Returns the file's path in the guest. */
char *channel_put(int fd, const char *path, struct deadline deadline, GError **error);

/* Each waits until the guest has done it: see the frames of the same names. */
bool channel_await_devices(int fd, uint32_t count, struct deadline deadline, GError **error);
bool channel_start_driver(int fd, struct frame_driver how, struct deadline deadline,
                          GError **error);
bool channel_stop_driver(int fd, struct deadline deadline, GError **error);

bool channel_run(int fd, char *const argv[], struct deadline deadline, output_fn receive,
                 void *context, struct ending *ending, GError **error);
