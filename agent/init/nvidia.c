/* Does what nvidia-modprobe does on a full system: the driver makes no device nodes itself. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "agent/common/bus.h"
#include "agent/init/init.h"
#include "images/appliance.h"

#define NVIDIA_MAJOR 195
#define NVIDIA_CONTROL_MINOR 255

static void make_node(const char *path, unsigned major_number, unsigned minor_number)
{
    if (mknod(path, S_IFCHR | 0666, makedev(major_number, minor_number)) < 0)
        complain("cannot make %s", path);
}

/* The kernel hands nvidia-uvm its major number when it loads. Returns 0 if it has none. */
static unsigned uvm_major(void)
{
    FILE *devices = fopen("/proc/devices", "re");
    unsigned found = 0;
    char text[128];

    if (!devices)
        return 0;
    while (fgets(text, sizeof text, devices)) {
        char *name = NULL;
        const unsigned long number = strtoul(text, &name, 10);

        if (strcmp(name, " nvidia-uvm\n") == 0)
            found = (unsigned)number;
    }
    fclose(devices);
    return found;
}

void nvidia_start(void)
{
    struct bus bus;

    bus_scan("", &bus);
    if (bus.count == 0)
        return;
    load_modules(APPLIANCE_NVIDIA_MODULES);
    make_node("/dev/nvidiactl", NVIDIA_MAJOR, NVIDIA_CONTROL_MINOR);
    const unsigned uvm = uvm_major();
    if (uvm) {
        make_node("/dev/nvidia-uvm", uvm, 0);
        make_node("/dev/nvidia-uvm-tools", uvm, 1);
    }
    for (unsigned gpu = 0; gpu < bus.count; gpu++) {
        char path[32];

        snprintf(path, sizeof path, "/dev/nvidia%u", gpu);
        make_node(path, NVIDIA_MAJOR, gpu);
        /* Held open for good, or the driver sets the card up again for each probe process. */
        if (open(path, O_RDWR | O_CLOEXEC) < 0)
            complain("cannot open %s", path);
    }
}
