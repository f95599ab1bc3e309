/* The init of the benchmark's bare QEMU. */
#include <sys/reboot.h>
#include <unistd.h>

int main(void)
{
    return getpid() == 1 ? reboot(RB_AUTOBOOT) : 1;
}
