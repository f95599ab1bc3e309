/* The Unix sockets that QEMU connects a guest's serial devices to. */
#pragma once

#include "base/error.h"

/* Both return a non-blocking fd, or -1. QEMU has connected by the time its domain has started. */
int socket_listen(const char *path, GError **error);
int socket_accept(int listener, GError **error);
