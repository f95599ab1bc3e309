#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "agent/init/init.h"

int main(int argc, char **argv)
{
    /* On a whole system, behind ssh or a port that a script has opened. */
    if (getpid() != 1 && argc == 2 && strcmp(argv[1], "--serve") == 0) {
        signal(SIGPIPE, SIG_IGN);
        serve(STDIN_FILENO, STDOUT_FILENO);
        return 0;
    }
    /* This program mounts over / and reboots. */
    if (getpid() != 1) {
        fputs("cuda-ab-agent is the init of cuda-ab's guests, and runs only as PID 1\n", stderr);
        return 2;
    }
    const int port = system_start() && chdir("/tmp") == 0 ? system_open_port() : -1;
    if (port >= 0)
        serve(port, port);
    tcdrain(STDERR_FILENO);
    /* The domain is defined so that a reset ends QEMU. A kernel panic ends it the same way. */
    return reboot(RB_AUTOBOOT);
}
