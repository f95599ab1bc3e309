/* The appliance's init. It is PID 1 and the only service: when it returns, the guest ends. */
#pragma once

#include <stdbool.h>

/* Writes the message and errno's meaning to the console. Always returns false. */
__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

/* Loads the modules that a file lists, one path a line. */
bool load_modules(const char *list);

/* Mounts the kernel's filesystems and the appliance's disk, and makes that disk the root. */
bool system_start(void);

/* Returns the port once the host is on the other end, or -1. */
int system_open_port(void);

/* Does nothing in a guest with no card. A failure is left for the probes to report. */
void nvidia_start(void);

/* Answers the host until it hangs up. */
void serve(int port);
