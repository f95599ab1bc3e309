#include <stdio.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "agent/init/init.h"

int main(void)
{
    /* This program mounts over / and reboots. */
    if (getpid() != 1) {
        fputs("cuda-ab-agent is the init of cuda-ab's guests, and runs only as PID 1\n", stderr);
        return 2;
    }
    const int port = system_start() ? system_open_port() : -1;
    if (port >= 0)
        serve(port);
    tcdrain(STDERR_FILENO);
    /* The domain is defined so that a reset ends QEMU. A kernel panic ends it the same way. */
    return reboot(RB_AUTOBOOT);
}
