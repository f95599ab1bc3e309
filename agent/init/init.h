/* The appliance's init. It is PID 1 and the only service: when it returns, the guest ends. */
#pragma once

#include "agent/common/frame.h"

/* Writes the message and errno's meaning to the console. Always returns false. */
__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

/* Copies the kernel's whole log to the console, which is too slow to take it all as it comes. */
void show_kernel_log(void);

/* Loads the modules that a file lists, one path a line. The kernel ignores an unknown parameter. */
bool load_modules(const char *list, const char *parameters);

/* Mounts the kernel's filesystems and the appliance's disk, and makes that disk the root. */
bool system_start(void);

/* Returns the port once the host is on the other end, or -1. */
int system_open_port(void);

/* Waits a while for so many devices to be ready behind the root ports. */
void system_await_devices(unsigned count);

/* Returns NULL, or why not. A driver that fails is left for the probes to report. */
const char *nvidia_start(struct frame_driver how);
void nvidia_stop(void);

/* Fabric Manager, which sets the NVSwitches up and must then stay. */
const char *fabric_start(void);
void fabric_stop(void);

/* Answers the host until it hangs up. Files go into the current folder. */
void serve(int input, int output);
